package value

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
)

// A packed is a short sequence of byte strings in one allocation, each after its
// length as a varint. The zero value is empty.
//
// An item is addressed by its offset: 0 for the first, and end() for the place
// after the last. A change invalidates later offsets and every item that was
// returned, so what is stored must not come from the same packed.
type packed struct {
	data  []byte
	count int
}

func (p *packed) len() int      { return p.count }
func (p *packed) end() int      { return len(p.data) }
func (p *packed) memory() int64 { return int64(cap(p.data)) }
func (p *packed) clone() packed { return packed{bytes.Clone(p.data), p.count} }

// at returns the item at offset, and the offset of the next.
func (p *packed) at(offset int) (item []byte, next int) {
	length, width := uint64(p.data[offset]), 1
	if length >= 0x80 {
		length, width = binary.Uvarint(p.data[offset:])
	}
	next = offset + width + int(length)
	return p.data[offset+width : next : next], next
}

// skip returns the offset n items further on.
func (p *packed) skip(offset, n int) int {
	for range n {
		_, offset = p.at(offset)
	}
	return offset
}

// offsets lists those of the first of every stride items.
func (p *packed) offsets(stride int) []int {
	offsets := make([]int, p.count/stride)
	for i := 1; i < len(offsets); i++ {
		offsets[i] = p.skip(offsets[i-1], stride)
	}
	return offsets
}

// find looks for an item among the first of every stride. If it is missing, the
// offset is end().
func (p *packed) find(want []byte, stride int) (offset int, found bool) {
	for offset < p.end() {
		item, next := p.at(offset)
		if bytes.Equal(item, want) {
			return offset, true
		}
		offset = p.skip(next, stride-1)
	}
	return offset, false
}

// all yields the items in order.
func (p *packed) all() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for offset := 0; offset < p.end(); {
			item, next := p.at(offset)
			if !yield(item) {
				return
			}
			offset = next
		}
	}
}

// insert puts items before the one at offset.
func (p *packed) insert(offset int, items ...[]byte) { p.splice(offset, 0, items...) }

// remove takes out n items, starting at offset.
func (p *packed) remove(offset, n int) { p.splice(offset, n) }

// splice replaces n items, starting at offset, with others.
func (p *packed) splice(offset, n int, items ...[]byte) {
	var header [binary.MaxVarintLen64]byte
	size := 0
	for _, item := range items {
		size += binary.PutUvarint(header[:], uint64(len(item))) + len(item)
	}
	tail := p.data[p.skip(offset, n):]
	total, data := offset+size+len(tail), p.data
	if total > cap(data) {
		// Doubling would waste too much on the many values that stay small.
		data = append(slices.Grow([]byte(nil), total+total/8), data[:offset]...)
	}
	data = data[:total]
	copy(data[offset+size:], tail)
	for _, item := range items {
		offset += binary.PutUvarint(data[offset:], uint64(len(item)))
		offset += copy(data[offset:], item)
	}
	p.data = trimmed(data)
	p.count += len(items) - n
}

// PackedBytes returns the compact form of a hash, set or sorted set, or else nil.
func PackedBytes(object Object) []byte {
	switch o := object.(type) {
	case *Hash:
		return o.small.data
	case *Set:
		return o.small.data
	case *SortedSet:
		return o.small.data
	}
	return nil
}
