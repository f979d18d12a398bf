package table

import (
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/cellserver/cellserver/internal/value"
)

// A record is these fields, padded to one of a few sizes:
//
//	flags       1 byte
//	key length  1 byte, 0 if the key is in the box
//	usage       3 bytes, which eviction goes by
//	time        8 bytes, if timed: a limiter's state, or else the expiry
//	box         4 bytes, if boxed: an index into Table.boxes
//	key
//	text        its length in 1 byte, or 2 if wide, and the bytes, if the value is a string that fits
const (
	isLimiter = 1 << iota
	isText
	timed
	boxed
	keyInBox
	saveMark
	wide

	usageOffset = 2
	headerSize  = 5
	sizeStep    = 4
	// Limiters are many and never change their size, so up to here they are padded less. A ref has room for the slabs that this adds.
	maxTightSize, tightStep = 64, 2
	// Only a string makes a record larger than maxNarrowSize. In a box, each would be work for the garbage collector.
	maxNarrowSize = 256
	maxRecordSize = 4 << 10
	maxInlineKey  = maxNarrowSize - headerSize - 8 - 4
)

// MaxInlineText bounds the strings that can lie inside a record.
const MaxInlineText = maxRecordSize

// An Entry is what a key holds: a limiter, an object, or else a string.
type Entry struct {
	// FullAt is a limiter's state in nanoseconds since 1970, from which its
	// expiry follows. It is 0 for anything else.
	FullAt int64
	// Expiry is in milliseconds since 1970, or 0 for none.
	Expiry int64
	Text   []byte
	Object value.Object
}

// LimiterExpiry rounds a limiter's state up to a millisecond.
func LimiterExpiry(fullAt int64) int64 { return (fullAt-1)/int64(time.Millisecond) + 1 }

// A Record locates a key. It is valid until the table next changes.
type Record struct {
	data []byte
	ref  ref
}

// Found is false for the Record of a missing key.
func (r Record) Found() bool { return r.data != nil }

func (r Record) has(flag byte) bool { return r.data[0]&flag != 0 }

func (r Record) time() int64 { return int64(binary.LittleEndian.Uint64(r.data[headerSize:])) }

func (r Record) setTime(when int64) { binary.LittleEndian.PutUint64(r.data[headerSize:], uint64(when)) }

// Usage is the 24 bits that SetUsage stored, or 0. Put keeps them.
func (r Record) Usage() uint32 { return binary.LittleEndian.Uint32(r.data[usageOffset-1:]) >> 8 }

// SetUsage leaves the record's memory clean if there is no change.
func (r Record) SetUsage(usage uint32) {
	if r.Usage() != usage {
		binary.LittleEndian.PutUint32(r.data[usageOffset-1:], usage<<8|uint32(r.data[usageOffset-1]))
	}
}

// FullAt returns Entry.FullAt.
func (r Record) FullAt() int64 {
	if r.has(isLimiter) {
		return r.time()
	}
	return 0
}

// Expiry returns Entry.Expiry.
func (r Record) Expiry() int64 {
	switch {
	case r.has(isLimiter):
		return LimiterExpiry(r.time())
	case r.has(timed):
		return r.time()
	}
	return 0
}

// TextInBox reports whether the record's string has an allocation of its own.
func (r Record) TextInBox() bool { return r.has(boxed) && !r.has(isText|isLimiter) }

func boxOffset(flags byte) int {
	if flags&timed != 0 {
		return headerSize + 8
	}
	return headerSize
}

func keyOffset(flags byte) int {
	if flags&boxed != 0 {
		return boxOffset(flags) + 4
	}
	return boxOffset(flags)
}

func (r Record) boxIndex() uint32 { return binary.LittleEndian.Uint32(r.data[boxOffset(r.data[0]):]) }

func (r Record) setBoxIndex(i uint32) {
	binary.LittleEndian.PutUint32(r.data[boxOffset(r.data[0]):], i)
}

func (r Record) inlineKey() []byte {
	start := keyOffset(r.data[0])
	return r.data[start : start+int(r.data[1])]
}

func (r Record) inlineText() []byte {
	start := keyOffset(r.data[0]) + int(r.data[1]) + 1
	end := start + int(r.data[start-1])
	if r.has(wide) {
		start++
		end = start + int(binary.LittleEndian.Uint16(r.data[start-2:]))
	}
	return r.data[start:end:end]
}

// encode lays out a record in buf, and boxes a string that does not fit there.
// The box and its index are left to the caller.
func encode(buf, key []byte, e *Entry) Record {
	var flags byte
	when := e.Expiry
	if e.FullAt != 0 {
		flags, when = isLimiter, e.FullAt
	}
	if when != 0 {
		flags |= timed
		Record{data: buf}.setTime(when)
	}
	if len(key) > maxInlineKey {
		flags, key = flags|boxed|keyInBox, nil
	}
	switch {
	case e.FullAt != 0:
	case e.Object == nil && keyOffset(flags)+len(key)+1+len(e.Text) <= maxNarrowSize:
		flags |= isText
	case e.Object == nil && keyOffset(flags)+len(key)+2+len(e.Text) <= len(buf):
		flags |= isText | wide
	default:
		flags |= boxed
	}
	buf[0], buf[1] = flags, byte(len(key))
	size := keyOffset(flags)
	size += copy(buf[size:], key)
	step := sizeStep
	switch {
	case flags&isLimiter != 0 && size <= maxTightSize:
		step = tightStep
	case flags&wide != 0:
		binary.LittleEndian.PutUint16(buf[size:], uint16(len(e.Text)))
		size += 2 + copy(buf[size+2:], e.Text)
		step = 1 << bits.Len(uint(size-1)) / 16 // eight sizes to each doubling
	case flags&isText != 0:
		buf[size] = byte(len(e.Text))
		size += 1 + copy(buf[size+1:], e.Text)
	}
	return Record{data: buf[:(size+step-1)&^(step-1)]}
}
