package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

const endsEarly = "the data ends early"

// A decoder reads the format's numbers and strings. After its first error it
// gives only zeros, so callers check err once for each value.
type decoder struct {
	source io.Reader // what follows window
	size   int64
	window []byte
	start  int64  // the offset of window
	used   int    // how much of window has been read
	sum    uint64 // the checksum of all before window
	err    error

	valkey        bool
	maxStringSize int64
	maxFilterSize int64

	first, second []byte // room for the strings of one element
	inflated      []byte // room for the latest output of LZF
}

func (d *decoder) offset() int64    { return d.start + int64(d.used) }
func (d *decoder) remaining() int64 { return d.size - d.offset() }
func (d *decoder) checksum() uint64 { return updateChecksum(d.sum, d.window[:d.used]) }

func (d *decoder) stop(err error) {
	if d.err == nil {
		d.err = err
		d.window = d.window[:d.used]
	}
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.stop(&DamageError{d.offset(), fmt.Sprintf(format, args...)})
	}
}

// take returns the next n bytes, at most blockSize, until the next read.
func (d *decoder) take(n int) []byte {
	if n > len(d.window)-d.used {
		filled := d.fill(n)
		if !filled {
			return make([]byte, n)
		}
	}
	d.used += n
	return d.window[d.used-n : d.used]
}

// fill moves the window so that it has n unread bytes.
func (d *decoder) fill(n int) bool {
	if int64(n) > d.remaining() {
		d.fail(endsEarly)
	}
	if d.err != nil {
		return false
	}
	d.sum, d.start = d.checksum(), d.offset()
	kept := copy(d.window, d.window[d.used:])
	d.used = 0
	room := d.window[kept:min(int64(cap(d.window)), d.remaining())]
	added, err := io.ReadAtLeast(d.source, room, n-kept)
	d.window = d.window[:kept+added]
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		d.fail(endsEarly)
	} else if err != nil {
		d.stop(err)
	}
	return err == nil
}

func (d *decoder) peek() byte {
	if d.used == len(d.window) {
		filled := d.fill(1)
		if !filled {
			return 0
		}
	}
	return d.window[d.used]
}

func (d *decoder) byte() byte      { return d.take(1)[0] }
func (d *decoder) uint64() uint64  { return binary.LittleEndian.Uint64(d.take(8)) }
func (d *decoder) double() float64 { return math.Float64frombits(d.uint64()) }

// number reads what the format calls a length.
func (d *decoder) number() uint64 {
	switch first := d.byte(); {
	case first < length14:
		return uint64(first)
	case first < length32:
		return uint64(first-length14)<<8 | uint64(d.byte())
	case first == length32:
		return uint64(binary.BigEndian.Uint32(d.take(4)))
	case first == length64:
		return binary.BigEndian.Uint64(d.take(8))
	default:
		d.fail("a length cannot begin with byte %#x", first)
		return 0
	}
}

// count reads the number of bytes or elements that follow.
func (d *decoder) count() int64 {
	n := d.number()
	if n > uint64(d.remaining()) {
		d.fail("a length of %d goes past the end of the data", n)
	}
	if d.err != nil {
		return 0
	}
	return int64(n)
}

// elements reads a count and yields that many times, or until an error.
func (d *decoder) elements(yield func() bool) {
	for n := d.count(); n > 0 && d.err == nil; n-- {
		if !yield() {
			return
		}
	}
}

func (d *decoder) skipNumbers(n int) {
	for range n {
		d.number()
	}
}

// signed reads all of b as a little-endian integer.
func signed(b []byte) int64 {
	var padded [8]byte
	copy(padded[8-len(b):], b)
	return int64(binary.LittleEndian.Uint64(padded[:])) >> (64 - 8*len(b))
}
