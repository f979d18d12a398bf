package value

import "math"

// An Aggregate is how a member's scores in several operands become one.
type Aggregate int

// Sum, Min and Max take each score times its operand's weight. Count adds up the weights alone.
const (
	Sum Aggregate = iota
	Min
	Max
	Count
)

// A Weighted is an operand with a factor for its scores.
type Weighted struct {
	Operand
	Weight float64
}

func (a Aggregate) weigh(score, weight float64) float64 {
	if a == Count {
		return weight
	}
	return float64(score * weight) // rounded here, or some processors would fuse it with the sum
}

// combine does not use min and max, which tell the two zeros apart and pass NaN on.
func (a Aggregate) combine(total, score float64) float64 {
	switch {
	case a == Sum, a == Count:
		return zeroIfNaN(total + score)
	case a == Min && score < total, a == Max && score > total:
		return score
	}
	return total
}

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}

// SortedUnion returns the members that any operand has. Like Redis, it aggregates from the
// smallest operand to the largest. The result is in the large form: see [SortedSet.Pack].
func SortedUnion(operands []Weighted, a Aggregate) *SortedSet {
	totals := newDict[float64]()
	for _, operand := range smallestFirst(operands) {
		for member, score := range operand.All() {
			score = zeroIfNaN(a.weigh(score, operand.Weight))
			e, added := totals.ensure(member)
			if !added {
				score = a.combine(e.value, score)
			}
			e.value = score
		}
	}
	return sortedSetOf(totals)
}

// SortedIntersection is like [SortedUnion], for the members that every operand has.
func SortedIntersection(operands []Weighted, a Aggregate) *SortedSet {
	operands = smallestFirst(operands)
	totals := newDict[float64]()
	for member, scores := range commonScores(operands) {
		// As in Redis, only the first product counts as zero if it is NaN.
		total := zeroIfNaN(a.weigh(scores[0], operands[0].Weight))
		for i := 1; i < len(operands); i++ {
			total = a.combine(total, a.weigh(scores[i], operands[i].Weight))
		}
		totals.set(member, total)
	}
	return sortedSetOf(totals)
}

// SortedDifference returns the members that only the first operand has, in the large form.
func SortedDifference(operands []Operand) *SortedSet {
	scores := newDict[float64]()
	subtract(operands, func(member []byte, score float64) { scores.set(member, score) }, func(member []byte) { scores.delete(member) })
	return sortedSetOf(scores)
}

// sortedSetOf takes scores over.
func sortedSetOf(scores *dict[float64]) *SortedSet {
	tree := newScoreTree(scores)
	for member, score := range scores.all() {
		tree.order.Set(scoredMember{score, member})
	}
	return &SortedSet{large: tree}
}

// Pack gives a sorted set its compact form, if it fits. That turns a score of -0 into 0.
func (z *SortedSet) Pack() {
	if z.Len() > maxPackedScores {
		return
	}
	var compact SortedSet
	for member, score := range z.All() {
		if len(member) > maxScoredMemberBytes {
			return
		}
		compact.insertPacked(compact.small.end(), member, score)
	}
	*z = compact
}

// CopyRange returns a sorted set of what [SortedSet.Range] yields.
func (z *SortedSet) CopyRange(start, end int, reverse bool) *SortedSet {
	copied := new(SortedSet)
	if end-start > maxPackedScores {
		copied.unpack()
	}
	for member, score := range z.Range(start, end, reverse) {
		copied.Set(member, score)
	}
	return copied
}
