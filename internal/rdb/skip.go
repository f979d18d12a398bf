package rdb

const (
	streamIDSize      = 16
	timeSize          = 8
	metadataClassSize = 4
)

// skipValue walks past a value of a type that is not served, and names the type.
func (d *decoder) skipValue(kind byte) string {
	const expiringHash = "hash with field expiry"
	switch {
	case d.valkey && kind == typeValkeyExpiringHash:
		for range d.elements {
			d.skipString()
			d.skipString()
			d.take(timeSize)
		}
		return expiringHash
	case d.valkey && kind > typeStream3:
	case kind == typeStream1, kind == typeStream2, kind == typeStream3, kind == typeStream4, kind == typeStream5:
		d.skipStream(kind)
		return "stream"
	case typeExpiringHashDraft <= kind && kind <= typeExpiringListpack:
		d.skipExpiringHash(kind)
		return expiringHash
	case kind == typeArray:
		d.skipArray()
		return "array"
	}
	d.fail("unknown type %d", kind)
	return ""
}

func (d *decoder) skipExpiringHash(kind byte) {
	if kind >= typeExpiringHash {
		d.take(timeSize) // the earliest expiry
	}
	if kind == typeExpiringListpack || kind == typeExpiringListpackDraft {
		d.skipString()
		return
	}
	for range d.elements {
		d.number() // the expiry
		d.skipString()
		d.skipString()
	}
}

// Each version of a stream has the fields of the one before, and some more.
func (d *decoder) skipStream(kind byte) {
	for range d.elements { // nodes: an ID and a listpack
		d.skipString()
		d.skipString()
	}
	d.skipNumbers(3) // length, last ID
	if kind >= typeStream2 {
		d.skipNumbers(5) // first ID, highest deleted ID, entries added
	}
	for range d.elements {
		d.skipConsumerGroup(kind)
	}
	if kind >= typeStream4 {
		d.skipIdempotentProducers()
	}
}

func (d *decoder) skipConsumerGroup(kind byte) {
	d.skipString()
	d.skipNumbers(2) // last ID
	if kind >= typeStream2 {
		d.number() // entries read
	}
	for range d.elements { // pending entries
		d.take(streamIDSize + timeSize)
		d.number() // deliveries
	}
	for range d.elements { // consumers
		d.skipString()
		d.take(timeSize) // last seen
		if kind >= typeStream3 {
			d.take(timeSize) // last active
		}
		d.skipStreamIDs()
	}
	if kind >= typeStream5 {
		d.skipStreamIDs() // entries given back with XNACK
	}
}

func (d *decoder) skipStreamIDs() {
	for range d.elements {
		d.take(streamIDSize)
	}
}

func (d *decoder) skipIdempotentProducers() {
	d.skipNumbers(2) // duration, size limit
	for range d.elements {
		d.skipString()
		for range d.elements { // the producer's own ID, and the entry's
			d.skipString()
			d.skipNumbers(2)
		}
	}
	d.skipNumbers(2) // added, duplicates
}

func (d *decoder) skipArray() {
	const plain, integer, float, short = 0, 1, 2, 3
	count := d.count()
	if hasCursor := d.number() != 0; hasCursor {
		d.number()
	}
	for ; count > 0 && d.err == nil; count-- {
		d.number() // the index
		switch tag := d.number(); tag {
		case plain, short:
			d.skipString()
		case integer, float:
			d.take(8)
		default:
			d.fail("an array has an element of unknown kind %d", tag)
		}
	}
}

// skipKeyMetadata walks past what modules have attached to the next key.
func (d *decoder) skipKeyMetadata() {
	for range d.elements {
		d.take(metadataClassSize)
		d.skipModuleFields()
	}
}

func (d *decoder) skipSlotImport() {
	d.skipString()
	for range d.elements { // ranges of slots
		d.skipNumbers(2)
	}
}
