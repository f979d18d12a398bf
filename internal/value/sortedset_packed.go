package value

import (
	"encoding/binary"
	"math"
)

// packedAt counts on an item being so short that its length takes one byte.
func (z *SortedSet) packedAt(offset int) (member []byte, score float64, next int) {
	next = offset + 1 + int(z.small.data[offset])
	item := z.small.data[offset+1 : next : next]
	return item[scoreBytes:], math.Float64frombits(binary.LittleEndian.Uint64(item)), next
}

// sameMember looks at the ends first, where ids and times differ.
func sameMember(a, b []byte) bool {
	tail := len(a) - 8
	return len(a) == len(b) && (tail < 0 || [8]byte(a[tail:]) == [8]byte(b[tail:])) && string(a) == string(b)
}

func (z *SortedSet) findPacked(member []byte) (offset int, score float64, found bool) {
	for offset < z.small.end() {
		m, s, next := z.packedAt(offset)
		if sameMember(m, member) {
			return offset, s, true
		}
		offset = next
	}
	return 0, 0, false
}

// surveyPacked is findPacked that on the same pass finds the offset for the member with a new score.
func (z *SortedSet) surveyPacked(member []byte, score float64) (offset int, old float64, found bool, place int) {
	end := z.small.end()
	place = end
	for at := 0; at < end && (!found || place == end); {
		m, s, next := z.packedAt(at)
		if sameMember(m, member) {
			offset, old, found = at, s, true
		}
		if score <= s && place == end && precedes(member, score, m, s) {
			place = at
		}
		at = next
	}
	return offset, old, found, place
}

func (z *SortedSet) setPackedIf(member []byte, score float64, allows func(old float64, exists bool) bool) bool {
	offset, old, exists, place := z.surveyPacked(member, score)
	switch {
	case !allows(old, exists):
		return false
	case exists:
		z.small.remove(offset, 1)
		if place > offset {
			place -= 1 + scoreBytes + len(member)
		}
	case z.small.len() == maxPackedScores || len(member) > maxScoredMemberBytes:
		z.unpack()
		z.large.set(member, score)
		return true
	}
	z.insertPacked(place, member, score)
	return true
}

func (z *SortedSet) searchPacked(reached func([]byte, float64) bool) (rank, offset int) {
	for ; offset < z.small.end(); rank++ {
		member, score, next := z.packedAt(offset)
		if reached(member, score) {
			break
		}
		offset = next
	}
	return rank, offset
}

func (z *SortedSet) insertPacked(offset int, member []byte, score float64) {
	if score == 0 {
		score = 0 // as in Redis, the compact form has no negative zero
	}
	item := binary.LittleEndian.AppendUint64(make([]byte, 0, scoreBytes+maxScoredMemberBytes), math.Float64bits(score))
	z.small.insert(offset, append(item, member...))
}

func (z *SortedSet) walkPacked(start, end int, reverse bool, yield func([]byte, float64) bool) {
	var offsets [maxPackedScores]int
	for rank := 1; rank < end; rank++ {
		offsets[rank] = z.small.skip(offsets[rank-1], 1)
	}
	for i := range end - start {
		rank := start + i
		if reverse {
			rank = end - 1 - i
		}
		if member, score, _ := z.packedAt(offsets[rank]); !yield(member, score) {
			return
		}
	}
}

func (z *SortedSet) unpack() {
	tree := newScoreTree(newDict[float64]())
	for member, score := range z.All() {
		tree.set(member, score)
	}
	*z = SortedSet{large: tree}
}
