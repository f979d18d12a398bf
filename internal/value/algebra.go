package value

import (
	"cmp"
	"iter"
	"slices"
)

// An Operand is what a union, an intersection or a difference reads: a sorted set, or a
// set through [Set.Scored]. A member that it yields is valid only until the next.
type Operand interface {
	Len() int
	Score(member []byte) (score float64, found bool)
	All() iter.Seq2[[]byte, float64]
}

// Scored presents the set as a sorted set whose scores are all 1, in the set's own order.
func (s *Set) Scored() Operand { return scoredSet{s} }

type scoredSet struct{ set *Set }

func (s scoredSet) Len() int { return s.set.Len() }

func (s scoredSet) Score(member []byte) (float64, bool) { return 1, s.set.Has(member) }

func (s scoredSet) All() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		s.set.All()(func(member []byte) bool { return yield(member, 1) })
	}
}

// smallestFirst keeps operands of one size in their order, on which a sum of scores depends.
func smallestFirst[O Operand](operands []O) []O {
	sorted := slices.Clone(operands)
	slices.SortStableFunc(sorted, func(a, b O) int { return cmp.Compare(a.Len(), b.Len()) })
	return sorted
}

// commonScores walks the first operand, and yields each member that all the others have too,
// with its score in each. Both are valid only until the next.
func commonScores[O Operand](operands []O) iter.Seq2[[]byte, []float64] {
	return func(yield func([]byte, []float64) bool) {
		scores := make([]float64, len(operands))
		for member, score := range operands[0].All() {
			scores[0] = score
			found := true
			for i := 1; found && i < len(operands); i++ {
				scores[i], found = operands[i].Score(member)
			}
			if found && !yield(member, scores) {
				return
			}
		}
	}
}

// Common yields the members that every operand has, in the order of the smallest, each valid only until the next.
func Common(operands []Operand) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		commonScores(smallestFirst(operands))(func(member []byte, _ []float64) bool { return yield(member) })
	}
}

// lookingUpIsCheaper chooses between the two ways to a difference: looking each member of the
// first operand up in the others, or walking the others. A search ends at its first find, so it counts half.
func lookingUpIsCheaper(operands []Operand) bool {
	var lookups, steps int64
	for _, operand := range operands {
		if operand.Len() > 0 {
			lookups += int64(operands[0].Len())
			steps += int64(operand.Len())
		}
	}
	return lookups/2 <= steps
}

// onlyInFirst yields the members of the first operand that it cannot find in any other.
func onlyInFirst(operands []Operand) iter.Seq2[[]byte, float64] {
	others := slices.DeleteFunc(smallestFirst(operands[1:]), func(o Operand) bool { return o.Len() == 0 })
	slices.Reverse(others) // the largest is the likeliest to have a member
	return func(yield func([]byte, float64) bool) {
		for member, score := range operands[0].All() {
			if !anyHas(others, member) && !yield(member, score) {
				return
			}
		}
	}
}

func anyHas(operands []Operand, member []byte) bool {
	return slices.ContainsFunc(operands, func(o Operand) bool {
		_, found := o.Score(member)
		return found
	})
}

// subtract builds the first operand less the others in an empty result, given how to change that.
func subtract(operands []Operand, add func(member []byte, score float64), remove func(member []byte)) {
	first, others := operands[0], operands[1:]
	switch {
	case slices.Contains(others, first):
	case lookingUpIsCheaper(operands):
		for member, score := range onlyInFirst(operands) {
			add(member, score)
		}
	default:
		for member, score := range first.All() {
			add(member, score)
		}
		for _, other := range others {
			for member := range other.All() {
				remove(member)
			}
		}
	}
}
