package table

import "math/rand/v2"

// Scan visits the keys of one bucket's range of positions, from pos on, and
// returns where the next range starts: 0 after the last. A key's position never
// changes, so a full pass meets every key that stays exactly once, however the
// table grows or shrinks between calls. visit must not change the table.
func (t *Table) Scan(pos uint32, visit func(Record)) (next uint32) {
	s, i := t.homeOf(pos)
	span := uint64(1) << (32 - s.depth)
	end := uint64(pos)&^(span-1) + (uint64(i+1)*span+bucketsPerSegment-1)/bucketsPerSegment
	for range bucketsPerSegment {
		b := &s.buckets[i]
		for slot, tag := range b.tags {
			if tag == 0 {
				continue
			}
			rec := t.at(b.refs[slot])
			if at := position(t.hashOf(rec)); pos <= at && uint64(at) < end {
				visit(rec)
			}
		}
		if b.overflow == 0 {
			break
		}
		i = nextBucket(i)
	}
	return uint32(end)
}

// Nth returns one of the Len records, in no useful order.
func (t *Table) Nth(n int) Record {
	class := 0
	for ; n >= t.slabs[class].count; class++ {
		n -= t.slabs[class].count
	}
	return t.at(makeRef(class, n))
}

// AnyExpiring picks a key that has an expiry, of which there must be one.
func (t *Table) AnyExpiring() Record {
	const tries = 16
	for range tries {
		if rec := t.Nth(rand.IntN(t.count)); rec.has(timed) {
			return rec
		}
	}
	// They are rare, so pass over the pages that have none.
	for class := range t.slabs {
		s := &t.slabs[class]
		for i := range s.pages {
			for number := i * recordsPerPage; s.pages[i].earliest != never && number < min((i+1)*recordsPerPage, s.count); number++ {
				if rec := t.at(makeRef(class, number)); rec.has(timed) {
					return rec
				}
			}
			s.pages[i].earliest = never
		}
	}
	return Record{}
}

// All visits every record. visit must not change the table.
func (t *Table) All(visit func(Record) bool) {
	for class := range t.slabs {
		for number := range t.slabs[class].count {
			if !visit(t.at(makeRef(class, number))) {
				return
			}
		}
	}
}
