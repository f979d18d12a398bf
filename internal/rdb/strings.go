package rdb

import (
	"slices"
	"strconv"
)

const (
	lzfMaxLiteral  = 32
	lzfMaxRun      = 264
	lzfMaxDistance = 8192
	lzfMaxRatio    = lzfMaxRun / 3 // the longest run is stored in three bytes
)

// A stringHead is what comes before the bytes of a string.
type stringHead struct {
	encoding     byte  // 0 if plain
	stored, size int64 // the bytes still to read, and the length of the string
	integer      int64
}

func (d *decoder) stringHead() stringHead {
	switch d.peek() {
	case stringInt8, stringInt16, stringInt32:
		var digits [11]byte
		encoding := d.byte()
		n := signed(d.take(1 << (encoding - stringInt8)))
		return stringHead{encoding: encoding, size: int64(len(strconv.AppendInt(digits[:0], n, 10))), integer: n}
	case stringLZF:
		d.byte()
		stored, size := d.count(), d.number()
		if size/lzfMaxRatio > uint64(stored) {
			d.fail("%d compressed bytes cannot hold %d", stored, size)
			return stringHead{}
		}
		return stringHead{encoding: stringLZF, stored: stored, size: int64(size)}
	default:
		size := d.count()
		return stringHead{stored: size, size: size}
	}
}

// string reads a string into room, which it replaces if that is too small.
func (d *decoder) string(room *[]byte) []byte {
	head := d.stringHead()
	if head.size > d.maxStringSize {
		d.fail("a string of %d bytes is too long", head.size)
		return nil
	}
	*room = d.appendBody((*room)[:0], head)
	return *room
}

func (d *decoder) appendBody(dst []byte, head stringHead) []byte {
	switch {
	case head.encoding != 0 && head.encoding != stringLZF:
		return strconv.AppendInt(dst, head.integer, 10)
	case head.encoding == 0 && head.size <= blockSize:
		return append(dst, d.take(int(head.size))...)
	}
	dst = slices.Grow(dst, int(head.size))
	d.streamBody(head, func(piece []byte) { dst = append(dst, piece...) })
	return dst
}

func (d *decoder) skipString() { d.streamPlain(d.stringHead().stored, func([]byte) {}) }

// streamBody hands over a string in pieces of bounded size.
func (d *decoder) streamBody(head stringHead, consume func(piece []byte)) {
	switch head.encoding {
	case 0:
		d.streamPlain(head.size, consume)
	case stringLZF:
		d.streamLZF(head, consume)
	default:
		consume(strconv.AppendInt(nil, head.integer, 10))
	}
}

func (d *decoder) streamPlain(size int64, consume func(piece []byte)) {
	for ; size > 0 && d.err == nil; size -= blockSize {
		consume(d.take(int(min(size, blockSize))))
	}
}

func (d *decoder) streamLZF(head stringHead, consume func(piece []byte)) {
	end, missing := d.offset()+head.stored, head.size
	d.inflated = slices.Grow(d.inflated[:0], int(min(missing, blockSize))+lzfMaxRun)
	out := d.inflated
	for d.offset() < end && d.err == nil {
		if len(out) > blockSize {
			done := len(out) - lzfMaxDistance
			consume(out[:done])
			out = append(out[:0], out[done:]...)
		}
		before := len(out)
		out = d.appendLZFItem(out)
		missing -= int64(len(out) - before)
		if missing < 0 {
			break
		}
	}
	if missing != 0 || d.offset() != end {
		d.fail("a compressed string does not have its stated length")
		return
	}
	consume(out)
}

// appendLZFItem appends either literal bytes or a run that repeats earlier ones.
func (d *decoder) appendLZFItem(out []byte) []byte {
	control := int(d.byte())
	if control < lzfMaxLiteral {
		return append(out, d.take(control+1)...)
	}
	run := control>>5 + 2
	if control>>5 == 7 {
		run += int(d.byte())
	}
	from := len(out) - (control&31)<<8 - int(d.byte()) - 1
	if from < 0 {
		d.fail("a compressed string refers to bytes before its start")
		return out
	}
	// A run may overlap its own output, and then repeats it.
	for run > 0 {
		n := min(run, len(out)-from)
		out = append(out, out[from:from+n]...)
		run -= n
	}
	return out
}
