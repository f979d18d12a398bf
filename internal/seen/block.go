package seen

import (
	"encoding/binary"
	"iter"
	"math"
)

const (
	bucketBits       = 4
	buckets          = 1 << bucketBits
	maxBucketEntries = math.MaxUint8
)

// A block is a byte for each bucket that counts its entries, and then the entries: by bucket, and in the order in which they came.
// The zero value is empty, and must be tidied before it takes an entry.
type block struct {
	data []byte
	// tags has those of the entries that are not forgotten, and maybe more.
	tags  tagSet
	width uint8
	// untidy means that there may be forgotten entries. Their tags may be in use again.
	untidy bool
	// shared means that another filter may have the same data, which therefore never changes.
	shared bool
}

// bounds returns the offsets between which a bucket's entries lie.
func (b *block) bounds(bucket int) (start, end int) {
	start = buckets + sumOfFirst((*[buckets]byte)(b.data), bucket)*int(b.width)
	return start, start + int(b.data[bucket])*int(b.width)
}

// sumOfFirst adds eight counts at a time, and has no branch that depends on n.
func sumOfFirst(counts *[buckets]byte, n int) int {
	const evenBytes, eachLane = 0x00ff00ff00ff00ff, 0x0001000100010001
	var lanes uint64
	for at := 0; at < buckets; at += 8 {
		wanted := uint64(1)<<(8*uint(max(n-at, 0))) - 1
		word := binary.LittleEndian.Uint64(counts[at:]) & wanted
		lanes += word&evenBytes + word>>8&evenBytes
	}
	return int(lanes * eachLane >> 48)
}

// entryAt reads the eight bytes that end with the entry. The counts see to it that there are as many.
func (b *block) entryAt(at int) entry {
	end := at + int(b.width)
	return entry(binary.LittleEndian.Uint64(b.data[end-8:end]) >> ((64 - 8*b.width) % 64))
}

// search returns the offset of the first entry from start on that matches rest, or else end.
func (b *block) search(start, end int, rest uint64) int {
	width, shift := int(b.width), (64-8*b.width)%64
	// This is entryAt, with one check of bounds for each entry.
	words := b.data[start+width-8 : end]
	for len(words) >= 8 && !entry(binary.LittleEndian.Uint64(words)>>shift).matches(rest) {
		words, start = words[width:], start+width
	}
	return start
}

func (b *block) tagAt(at int) tag { return entry(b.data[at]).tag() }

func (b *block) retag(at int, t tag) {
	b.data[at] ^= byte(b.tagAt(at) ^ t)
	b.tags = b.tags.with(t)
}

// insert needs room for the entry.
func (b *block) insert(bucket, at int, e entry) {
	later := b.data[at:]
	b.data = b.data[:len(b.data)+int(b.width)]
	copy(b.data[at+int(b.width):], later)
	appendEntry(b.data[:at], e, b.width)
	b.data[bucket]++
	b.tags = b.tags.with(e.tag())
}

// stored counts the forgotten entries too.
func (b *block) stored() int {
	if b.data == nil {
		return 0
	}
	return (len(b.data) - buckets) / int(b.width)
}

// live gives the entries of a bucket that are not forgotten.
func (b *block) live(bucket int) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		if b.data == nil {
			return
		}
		start, end := b.bounds(bucket)
		for at := start; at < end; at += int(b.width) {
			if e := b.entryAt(at); b.tags.has(e.tag()) && !yield(e) {
				return
			}
		}
	}
}

// neededWidth is that of the widest live entry, or least.
func (b *block) neededWidth(least uint8) uint8 {
	if b.width <= least {
		return least
	}
	var all entry
	for bucket := range buckets {
		for e := range b.live(bucket) {
			all |= e
		}
	}
	return max(all.width(), least)
}

// appendLive appends the data of a block that has only the live entries, in the given width.
// If that is the block's own, dst may be the start of its data.
func (b *block) appendLive(dst []byte, width uint8) []byte {
	switch {
	case width != b.width:
		return b.appendConverted(dst, width)
	case !b.untidy:
		return append(dst, b.data...)
	}
	counts := len(dst)
	dst = append(dst, b.data[:buckets]...)
	at, runStart := buckets, buckets
	for bucket := range buckets {
		for range b.data[bucket] {
			if !b.tags.has(b.tagAt(at)) {
				dst = append(dst, b.data[runStart:at]...)
				dst[counts+bucket]--
				runStart = at + int(width)
			}
			at += int(width)
		}
	}
	return append(dst, b.data[runStart:]...)
}

func (b *block) appendConverted(dst []byte, width uint8) []byte {
	counts := len(dst)
	dst = append(dst, make([]byte, buckets)...)
	for bucket := range buckets {
		for e := range b.live(bucket) {
			dst = appendEntry(dst, e, width)
			dst[counts+bucket]++
		}
	}
	return dst
}
