package rdb

import (
	"encoding/binary"
	"math"
	"strconv"
)

// A compactFormat is a way to hold a small collection in one string.
type compactFormat struct {
	name string
	walk func(c *cursor, visit func(item []byte))
}

func listpack() compactFormat { return compactFormat{"listpack", walkListpack} }
func ziplist() compactFormat  { return compactFormat{"ziplist", walkZiplist} }
func zipmap() compactFormat   { return compactFormat{"zipmap", walkZipmap} }
func intset() compactFormat   { return compactFormat{"intset", walkIntset} }

const (
	compactEnd   = 0xff
	compactLong  = 0xfe           // in a ziplist or zipmap, a length of four bytes follows
	countUnknown = math.MaxUint16 // too many items for the header of a listpack or ziplist
)

// compact reads a string in the given format. An item is valid during its visit.
func (d *decoder) compact(format compactFormat, visit func(item []byte)) {
	c := cursor{data: d.string(&d.first)}
	format.walk(&c, func(item []byte) {
		if !c.broken && d.err == nil {
			visit(item)
		}
	})
	if c.broken || c.at != len(c.data) {
		d.fail("a malformed %s", format.name)
	}
}

// A cursor reads a compact format. Past the end it is broken, and gives zeros.
type cursor struct {
	data   []byte
	at     int
	broken bool
	digits [20]byte
}

func (c *cursor) require(ok bool) { c.broken = c.broken || !ok }

func (c *cursor) take(n uint64) []byte {
	c.require(n <= uint64(len(c.data)-c.at))
	if c.broken {
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

// unsigned reads a little-endian number.
func (c *cursor) unsigned(width uint64) uint64 {
	var padded [8]byte
	copy(padded[:], c.take(width))
	return binary.LittleEndian.Uint64(padded[:])
}

func (c *cursor) decimal(n int64) []byte      { return strconv.AppendInt(c.digits[:0], n, 10) }
func (c *cursor) integer(width uint64) []byte { return c.decimal(signed(c.take(width))) }

// more is false after it has read the end marker.
func (c *cursor) more() bool {
	c.require(c.at < len(c.data))
	if !c.broken && c.data[c.at] == compactEnd {
		c.at++
		return false
	}
	return !c.broken
}

func (c *cursor) shortOrLongLength() uint64 {
	if n := c.unsigned(1); n != compactLong {
		return n
	}
	return c.unsigned(4)
}

func walkListpack(c *cursor, visit func([]byte)) {
	c.require(c.unsigned(4) == uint64(len(c.data)))
	stated, count := c.unsigned(2), uint64(0)
	for ; c.more(); count++ {
		start := c.at
		item := c.listpackItem()
		c.listpackItemSize(uint64(c.at - start))
		visit(item)
	}
	c.require(stated == count || stated == countUnknown)
}

func (c *cursor) listpackItem() []byte {
	switch first := c.unsigned(1); {
	case first < 0x80:
		return c.decimal(int64(first))
	case first < 0xc0:
		return c.take(first & 0x3f)
	case first < 0xe0:
		return c.decimal(int64(first<<8|c.unsigned(1)) << (64 - 13) >> (64 - 13))
	case first < 0xf0:
		return c.take(first&0x0f<<8 | c.unsigned(1))
	case first == 0xf0:
		return c.take(c.unsigned(4))
	case first <= 0xf3:
		return c.integer(first - 0xf1 + 2)
	default:
		c.require(first == 0xf4)
		return c.integer(8)
	}
}

// listpackItemSize reads the size that follows an item: groups of seven bits,
// the highest first. Some sizes are written with a leading zero.
func (c *cursor) listpackItemSize(want uint64) {
	size := c.unsigned(1)
	for size < want && !c.broken {
		next := c.unsigned(1)
		c.require(next >= 0x80)
		size = size<<7 | next&0x7f
	}
	c.require(size == want)
}

func walkZiplist(c *cursor, visit func([]byte)) {
	c.require(c.unsigned(4) == uint64(len(c.data)))
	tail, stated, count := c.unsigned(4), c.unsigned(2), uint64(0)
	previous := c.at
	for ; c.more(); count++ {
		start := c.at
		c.require(c.shortOrLongLength() == uint64(start-previous))
		previous = start
		visit(c.ziplistItem())
	}
	c.require(tail == uint64(previous) && (stated == count || stated == countUnknown))
}

func (c *cursor) ziplistItem() []byte {
	switch first := c.unsigned(1); {
	case first < 0x40:
		return c.take(first)
	case first < 0x80:
		return c.take(first&0x3f<<8 | c.unsigned(1))
	case first < 0xc0:
		return c.take(c.unsigned(1)<<24 | c.unsigned(1)<<16 | c.unsigned(1)<<8 | c.unsigned(1))
	case first == 0xc0:
		return c.integer(2)
	case first == 0xd0:
		return c.integer(4)
	case first == 0xe0:
		return c.integer(8)
	case first == 0xf0:
		return c.integer(3)
	case first == 0xfe:
		return c.integer(1)
	default:
		c.require(0xf1 <= first && first <= 0xfd)
		return c.decimal(int64(first) - 0xf1)
	}
}

func walkZipmap(c *cursor, visit func([]byte)) {
	stated, count := c.unsigned(1), uint64(0)
	for ; c.more(); count++ {
		visit(c.take(c.shortOrLongLength()))
		size, padding := c.shortOrLongLength(), c.unsigned(1)
		visit(c.take(size))
		c.take(padding)
	}
	c.require(stated == count || stated == compactLong)
}

func walkIntset(c *cursor, visit func([]byte)) {
	width, count := c.unsigned(4), c.unsigned(4)
	c.require((width == 2 || width == 4 || width == 8) && count > 0)
	for ; count > 0 && !c.broken; count-- {
		visit(c.integer(width))
	}
}
