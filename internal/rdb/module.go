package rdb

import "github.com/cellserver/cellserver/internal/value"

// A moduleID is a type's name, in nine characters of six bits, and the version
// of its encoding.
type moduleID uint64

const moduleVersionBits = 10

func (id moduleID) version() int { return int(id % (1 << moduleVersionBits)) }

func (id moduleID) name() string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	var name [9]byte
	for i := range name {
		name[i] = alphabet[id>>(58-6*i)%64]
	}
	return string(name[:])
}

func (id moduleID) String() string {
	known := map[string]string{
		"CMSk-TYPE": "count-min sketch",
		"TopK-TYPE": "top-k",
		"TDIS-TYPE": "t-digest",
		"ReJSON-RL": "JSON",
		"TSDB-TYPE": "time series",
		"vectorset": "vector set",
		"ft_index0": "search index",
		"scdtype00": "spelling dictionary",
	}
	if words, ok := known[id.name()]; ok {
		return words + " (" + id.name() + ")"
	}
	return "module type " + id.name()
}

func (d *decoder) module() (object value.Object, unsupported string) {
	id := moduleID(d.number())
	if t := typeOfModule(id); t != nil {
		object, unsupported = t.read(d, id.version())
	} else {
		unsupported = id.String()
	}
	if unsupported != "" {
		d.skipModuleFields()
	} else {
		d.expectTag(tagEnd)
	}
	return object, unsupported
}

// skipModuleAux walks past what a module has saved beside the keys, and names it if it holds anything.
// A module with nothing to save, such as search with no index, writes no field or counts of zero.
func (d *decoder) skipModuleAux() (unsupported string) {
	id := moduleID(d.number())
	d.unsignedField() // whether it comes before or after the keys
	onlyZeros := d.skipModuleFields()
	if onlyZeros {
		return ""
	}
	return "auxiliary data of " + id.String()
}

// skipModuleFields reports whether every field was the integer zero.
func (d *decoder) skipModuleFields() (onlyZeros bool) {
	onlyZeros = true
	for d.err == nil {
		isZero := false
		switch tag := d.number(); tag {
		case tagEnd:
			return onlyZeros
		case tagSigned, tagUnsigned:
			isZero = d.number() == 0
		case tagFloat:
			d.take(4)
		case tagDouble:
			d.take(8)
		case tagString:
			d.skipString()
		default:
			d.fail("a module's value has a field of unknown kind %d", tag)
		}
		onlyZeros = onlyZeros && isZero
	}
	return false
}

func (d *decoder) expectTag(want uint64) {
	if tag := d.number(); tag != want {
		d.fail("a module's value has a field of kind %d where %d belongs", tag, want)
	}
}

func (d *decoder) unsignedField() uint64 {
	d.expectTag(tagUnsigned)
	return d.number()
}

func (d *decoder) doubleField() float64 {
	d.expectTag(tagDouble)
	return d.double()
}

func appendUnsignedFields(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = appendNumber(append(dst, tagUnsigned), n)
	}
	return dst
}
