package table

import (
	"encoding/binary"
	"math/bits"
)

const (
	slotsPerBucket    = 12
	bucketsPerSegment = 63 // with its two counters, a segment fits in 4 KB

	splitAbove = 680 // of 756 slots
	mergeBelow = 200

	// A small index doubles when it has this many keys to a bucket, and halves at a quarter of that.
	smallLoad       = 8
	maxSmallBuckets = 32
)

// A bucket is one cache line.
type bucket struct {
	tags [slotsPerBucket]uint8 // a byte of each key's hash; 0 marks a free slot
	// overflow counts the keys that found this bucket full and went on, so a
	// search can stop here when it is 0, and removal needs no tombstones.
	overflow uint32
	refs     [slotsPerBucket]ref
}

// A ring is buckets in which a search goes on from one to the next. It indexes the
// keys whose hashes share their first bits, as many as its depth.
type ring []bucket

// A segment is a ring of the largest size.
type segment struct {
	buckets [bucketsPerSegment]bucket
	count   int
	depth   uint8
}

// isFull is true sooner of a shallow segment, whose first buckets get more than their share. See position.
func (s *segment) isFull() bool {
	limits := [...]int{450, 530, 590, 640, splitAbove}
	return s.count >= limits[min(int(s.depth), len(limits)-1)]
}

// ring compares s with nil itself. The compiler's check would read the segment's first cache line, which is seldom at hand.
func (s *segment) ring() ring {
	if s == nil {
		panic("table: the directory has a gap")
	}
	return s.buckets[:]
}

// IgnoredHashByte and the next are bytes of a hash, counted from the lowest, that callers may put to their own use.
const IgnoredHashByte = 1

func tagOf(hash uint64) uint8 { return max(uint8(hash), 1) }

// position is the part of a hash that orders keys: segments and the buckets in
// them cover ascending ranges of it, which is what makes it a SCAN cursor.
//
// Positions are twice as dense at the start as at the end. Were they even, all segments would
// split at about the same number of keys, and the whole index would then be half empty.
func position(hash uint64) uint32 {
	x := hash >> 32
	return uint32((2*x + x*x>>32) / 3)
}

// home is the bucket at which the search for a position starts.
func (r ring) home(pos uint32, depth uint8) int {
	return int(uint64(pos<<depth) * uint64(len(r)) >> 32)
}

func (r ring) next(i int) int {
	if i == len(r)-1 {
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

// The methods below take the key's home.

func (r ring) add(home int, hash uint64, record ref) {
	for i := home; ; i = r.next(i) {
		b := &r[i]
		if free := b.match(0); free != 0 {
			b.tags[free.first()], b.refs[free.first()] = tagOf(hash), record
			return
		}
		b.overflow++
	}
}

// guess is the place of the first record whose tag matches, near home. It bears a ring that changes meanwhile.
func (r ring) guess(home int, hash uint64) Place {
	const bucketsTried = 3
	for range bucketsTried {
		b := &r[home]
		if slots := b.match(tagOf(hash)); slots != 0 {
			return Place(b.refs[slots.first()])
		}
		if b.overflow == 0 {
			break
		}
		home = r.next(home)
	}
	return nowhere
}

// locate finds the slot that holds record, which must be in the ring.
func (r ring) locate(home int, hash uint64, record ref) (bucketIndex, slot int) {
	i := home
	for range r {
		b := &r[i]
		for slots := b.match(tagOf(hash)); slots != 0; slots &= slots - 1 {
			if b.refs[slots.first()] == record {
				return i, slots.first()
			}
		}
		i = r.next(i)
	}
	panic("table: a record is missing from the index")
}

func (r ring) remove(home int, hash uint64, record ref) {
	found, slot := r.locate(home, hash, record)
	r[found].tags[slot] = 0
	for i := home; i != found; i = r.next(i) {
		r[i].overflow--
	}
}

// drain empties the ring and appends what it held to refs.
func (r ring) drain(refs []ref) []ref {
	for i := range r {
		b := &r[i]
		for slot, tag := range b.tags {
			if tag != 0 {
				refs = append(refs, b.refs[slot])
			}
		}
	}
	clear(r)
	return refs
}

func (s *segment) drain(refs []ref) []ref {
	s.count = 0
	return s.ring().drain(refs)
}
