package value

import (
	"iter"
	"math/rand/v2"
	"strconv"
)

// An Index returns each of a collection's elements, in constant time, for a number below its
// length. A small collection is numbered in its order. The collection must not change
// meanwhile, and an element is valid only until the next.
type Index func(i int) Element

// Index numbers the members.
func (s *Set) Index() Index {
	if s.large != nil {
		return func(i int) Element { return Element{Text: bytesOf(s.large.slot(uint32(i)).key)} }
	}
	if s.small.len() == 0 {
		var digits [20]byte
		return func(i int) Element { return Element{Text: strconv.AppendInt(digits[:0], s.integers[i], 10)} }
	}
	offsets := s.small.offsets(1)
	return func(i int) Element {
		member, _ := s.small.at(offsets[i])
		return Element{Text: member}
	}
}

// Index numbers the fields.
func (h *Hash) Index() Index {
	if h.large != nil {
		return func(i int) Element {
			e := h.large.slot(uint32(i))
			return Element{Text: bytesOf(e.key), Value: bytesOf(e.value)}
		}
	}
	offsets := h.small.offsets(2)
	return func(i int) Element {
		field, next := h.small.at(offsets[i])
		value, _ := h.small.at(next)
		return Element{Text: field, Value: value}
	}
}

// Index numbers the members.
func (z *SortedSet) Index() Index {
	if z.large != nil {
		return func(i int) Element {
			e := z.large.scores.slot(uint32(i))
			return Element{Text: bytesOf(e.key), Score: e.value}
		}
	}
	offsets := z.small.offsets(1)
	return func(i int) Element {
		member, score, _ := z.packedAt(offsets[i])
		return Element{Text: member, Score: score}
	}
}

// Distinct yields count different numbers below n, any choice of them being as likely as any other.
// They ascend if n is the length of a small collection, as Redis's do. count must not exceed n.
func Distinct(n, count int) iter.Seq[int] {
	const mostStepsEach = 8
	if n <= maxPackedFields || count >= n/mostStepsEach {
		return distinctByWalking(n, count)
	}
	return distinctByDrawing(n, count)
}

func distinctByWalking(n, count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, wanted := 0, count; wanted > 0; i++ {
			if rand.IntN(n-i) >= wanted {
				continue
			}
			wanted--
			if !yield(i) {
				return
			}
		}
	}
}

// distinctByDrawing is for a count so far below n that few draws are repeats.
func distinctByDrawing(n, count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		drawn := make(map[int]bool, count)
		for len(drawn) < count {
			i := rand.IntN(n)
			if drawn[i] {
				continue
			}
			drawn[i] = true
			if !yield(i) {
				return
			}
		}
	}
}

// Repeating yields count random numbers below n, which may repeat. It yields the same ones each time.
func Repeating(n, count int) iter.Seq[int] {
	seed := *rand.NewPCG(rand.Uint64(), rand.Uint64())
	return func(yield func(int) bool) {
		source := seed
		random := rand.New(&source)
		for range count {
			if !yield(random.IntN(n)) {
				return
			}
		}
	}
}
