package table

import (
	"encoding/binary"
	"math/bits"
)

const (
	slotsPerBucket    = 12
	bucketsPerSegment = 63 // with its two counters, a segment fits in 4 KB

	splitAbove = 600 // of 756 slots
	mergeBelow = 200
)

// A bucket is one cache line.
type bucket struct {
	tags [slotsPerBucket]uint8 // a byte of each key's hash; 0 marks a free slot
	// overflow counts the keys that found this bucket full and went on, so a
	// search can stop here when it is 0, and removal needs no tombstones.
	overflow uint32
	refs     [slotsPerBucket]ref
}

// A segment indexes the keys whose hashes share their first depth bits.
type segment struct {
	buckets [bucketsPerSegment]bucket
	count   int
	depth   uint8
}

// IgnoredHashByte is a byte of a hash, counted from the lowest, that callers may put to their own use.
const IgnoredHashByte = 1

func tagOf(hash uint64) uint8 { return max(uint8(hash), 1) }

// position is the part of a hash that orders keys: segments and the buckets in
// them cover ascending ranges of it, which is what makes it a SCAN cursor.
func position(hash uint64) uint32 { return uint32(hash >> 32) }

// home is the bucket at which the search for a position starts.
func home(pos uint32, depth uint8) int {
	return int(uint64(pos<<depth) * bucketsPerSegment >> 32)
}

func nextBucket(i int) int {
	if i == bucketsPerSegment-1 {
		return 0
	}
	return i + 1
}

// A slotSet has a bit for each slot of a bucket.
type slotSet uint32

func (s slotSet) first() int { return bits.TrailingZeros32(uint32(s)) }

// match compares all the tags at once, eight to a word.
func (b *bucket) match(tag uint8) slotSet {
	repeated := uint64(tag) * 0x0101010101010101
	low := zeroBytes(binary.LittleEndian.Uint64(b.tags[:8]) ^ repeated)
	high := zeroBytes(uint64(binary.LittleEndian.Uint32(b.tags[8:])) ^ repeated)
	return low | high&0xf<<8
}

// zeroBytes sets bit i if byte i of word is 0.
func zeroBytes(word uint64) slotSet {
	const lowSeven = 0x7f7f7f7f7f7f7f7f
	topBits := ^(word&lowSeven + lowSeven | word | lowSeven)
	return slotSet(topBits * 0x0002040810204081 >> 56)
}

func (s *segment) add(hash uint64, r ref) {
	s.count++
	for i := home(position(hash), s.depth); ; i = nextBucket(i) {
		b := &s.buckets[i]
		if free := b.match(0); free != 0 {
			b.tags[free.first()], b.refs[free.first()] = tagOf(hash), r
			return
		}
		b.overflow++
	}
}

// locate finds the slot that holds r, which must be in the segment.
func (s *segment) locate(hash uint64, r ref) (bucketIndex, slot int) {
	i := home(position(hash), s.depth)
	for range bucketsPerSegment {
		b := &s.buckets[i]
		for slots := b.match(tagOf(hash)); slots != 0; slots &= slots - 1 {
			if b.refs[slots.first()] == r {
				return i, slots.first()
			}
		}
		i = nextBucket(i)
	}
	panic("table: a record is missing from the index")
}

func (s *segment) repoint(hash uint64, from, to ref) {
	i, slot := s.locate(hash, from)
	s.buckets[i].refs[slot] = to
}

func (s *segment) remove(hash uint64, r ref) {
	found, slot := s.locate(hash, r)
	s.buckets[found].tags[slot] = 0
	s.count--
	for i := home(position(hash), s.depth); i != found; i = nextBucket(i) {
		s.buckets[i].overflow--
	}
}

// drain empties the segment and appends what it held to refs.
func (s *segment) drain(refs []ref) []ref {
	for i := range s.buckets {
		b := &s.buckets[i]
		for slot, tag := range b.tags {
			if tag != 0 {
				refs = append(refs, b.refs[slot])
			}
		}
	}
	*s = segment{depth: s.depth}
	return refs
}
