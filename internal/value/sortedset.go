package value

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"unsafe"
)

// A sorted set is packed until it first passes one of Redis's default limits.
const (
	maxPackedScores      = 128
	maxScoredMemberBytes = 64
	scoreBytes           = 8
)

// A SortedSet holds members in the order of their scores, and then of their
// bytes. A member's rank is its index in that order. The zero value is empty.
// Members that it returns are valid until it next changes.
type SortedSet struct {
	small packed     // in order; each item is a score and then its member
	large *scoreTree // if not nil, small is empty
}

// Type is the reply of TYPE.
func (*SortedSet) Type() string { return "zset" }

// Encoding is the reply of OBJECT ENCODING.
func (z *SortedSet) Encoding() string { return packedOr(z.Packed(), "skiplist") }

// Empty reports whether there are no members.
func (z *SortedSet) Empty() bool { return z.Len() == 0 }

// Packed reports whether the set is in its compact form.
func (z *SortedSet) Packed() bool { return z.large == nil }

// Len is the number of members.
func (z *SortedSet) Len() int {
	if z.large != nil {
		return z.large.scores.len()
	}
	return z.small.len()
}

// Memory estimates the bytes in use.
func (z *SortedSet) Memory() int64 {
	if z.large != nil {
		return int64(unsafe.Sizeof(*z)) + z.large.memory()
	}
	return int64(unsafe.Sizeof(*z)) + z.small.memory()
}

// Clone copies the members and scores.
func (z *SortedSet) Clone() Object {
	if z.large != nil {
		return &SortedSet{large: z.large.clone()}
	}
	return &SortedSet{small: z.small.clone()}
}

// View is described at [Collection].
func (z *SortedSet) View() *View {
	if z.large == nil {
		return nil
	}
	return z.large.newView()
}

// Score returns a member's score.
func (z *SortedSet) Score(member []byte) (score float64, found bool) {
	if z.large != nil {
		return z.large.scores.get(member)
	}
	_, score, found = z.findPacked(member)
	return score, found
}

// Set adds a copy of member or changes its score, which must not be NaN.
func (z *SortedSet) Set(member []byte, score float64) {
	if z.large == nil {
		z.Remove(member)
		if z.small.len() < maxPackedScores && len(member) <= maxScoredMemberBytes {
			z.insertPacked(member, score)
			return
		}
		z.unpack()
	}
	z.large.set(member, score)
}

// Remove reports whether there was such a member.
func (z *SortedSet) Remove(member []byte) bool {
	if z.large != nil {
		return z.large.remove(member)
	}
	offset, _, found := z.findPacked(member)
	if found {
		z.small.remove(offset, 1)
	}
	return found
}

// RemoveRange drops the ranks from start up to, but not including, end.
func (z *SortedSet) RemoveRange(start, end int) {
	switch {
	case z.large != nil && end-start == z.Len():
		*z = SortedSet{}
	case z.large != nil:
		z.large.removeRange(start, end)
	case start < end:
		z.small.remove(z.small.skip(0, start), end-start)
	}
}

// Rank returns a member's rank and score.
func (z *SortedSet) Rank(member []byte) (rank int, score float64, found bool) {
	score, found = z.Score(member)
	if found {
		rank = z.Search(func(m []byte, s float64) bool { return !precedes(m, s, member, score) })
	}
	return rank, score, found
}

// Search returns the first rank at which reached is true, or Len. It must be
// true at all later ranks too.
func (z *SortedSet) Search(reached func(member []byte, score float64) bool) int {
	if z.large != nil {
		return z.large.search(reached)
	}
	rank, _ := z.searchPacked(reached)
	return rank
}

// All yields the members and their scores in order.
func (z *SortedSet) All() iter.Seq2[[]byte, float64] { return z.Range(0, z.Len(), false) }

// Range yields the ranks from start up to, but not including, end. If reverse is
// set, it yields the same ones from the highest to the lowest.
func (z *SortedSet) Range(start, end int, reverse bool) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		switch {
		case start >= end:
		case z.large != nil:
			z.large.walk(start, end, reverse, yield)
		default:
			z.walkPacked(start, end, reverse, yield)
		}
	}
}

// Scan visits about count members, from cursor 0 until it returns 0, and misses
// none that stays throughout. A packed set is visited all at once.
func (z *SortedSet) Scan(cursor uint64, count int64, visit func(member []byte, score float64)) (next uint64) {
	if z.large != nil {
		return z.large.scores.scan(cursor, count, func(member string, score float64) { visit(bytesOf(member), score) })
	}
	for member, score := range z.All() {
		visit(member, score)
	}
	return 0
}

func precedes(member []byte, score float64, other []byte, otherScore float64) bool {
	return score < otherScore || score == otherScore && bytes.Compare(member, other) < 0
}

// packedAt counts on an item being so short that its length takes one byte.
func (z *SortedSet) packedAt(offset int) (member []byte, score float64, next int) {
	next = offset + 1 + int(z.small.data[offset])
	item := z.small.data[offset+1 : next : next]
	return item[scoreBytes:], math.Float64frombits(binary.LittleEndian.Uint64(item)), next
}

func (z *SortedSet) findPacked(member []byte) (offset int, score float64, found bool) {
	for offset < z.small.end() {
		m, s, next := z.packedAt(offset)
		// Ids and times, the usual members, differ at their ends.
		if n := len(m); n == len(member) && (n == 0 || m[n-1] == member[n-1]) && bytes.Equal(m, member) {
			return offset, s, true
		}
		offset = next
	}
	return 0, 0, false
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

func (z *SortedSet) insertPacked(member []byte, score float64) {
	if score == 0 {
		score = 0 // as in Redis, the compact form has no negative zero
	}
	offset := 0
	for offset < z.small.end() {
		m, s, next := z.packedAt(offset)
		if score <= s && precedes(member, score, m, s) {
			break
		}
		offset = next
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
