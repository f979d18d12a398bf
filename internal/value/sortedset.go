package value

import (
	"bytes"
	"iter"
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
	if z.large != nil {
		z.large.set(member, score)
		return
	}
	z.setPackedIf(member, score, func(float64, bool) bool { return true })
}

// SetIf is Set, if allows agrees when it is told the member's present score. It reports whether that did.
func (z *SortedSet) SetIf(member []byte, score float64, allows func(old float64, exists bool) bool) bool {
	if z.large == nil {
		return z.setPackedIf(member, score, allows)
	}
	allowed := allows(z.large.scores.get(member))
	if allowed {
		z.large.set(member, score)
	}
	return allowed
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
