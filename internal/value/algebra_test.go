package value

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestAlgebraAgreesWithAModel(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 0))
		prefix, size := memberPrefixes()[seed%3], []int{4, 60, 200, 900}[seed%4]
		var operands []Operand
		var weighted []Weighted
		holders, totals := map[string]int{}, map[string]float64{}
		for i := range 1 + r.IntN(6) {
			set, z := new(Set), new(SortedSet)
			for range r.IntN(2 * size >> r.IntN(4)) {
				member := []byte(prefix + strconv.Itoa(r.IntN(size)))
				set.Add(member)
				z.Set(member, float64(r.IntN(9)))
			}
			operand := []Operand{set.Scored(), z}[r.IntN(2)]
			operands, weighted = append(operands, operand), append(weighted, Weighted{operand, float64(i + 1)})
			for member, score := range operand.All() {
				holders[string(member)] |= 1 << i
				totals[string(member)] += score * float64(i+1)
			}
		}
		expect := func(name string, set *Set, z *SortedSet, belongs func(holders int) bool) {
			want := maps.Clone(totals)
			maps.DeleteFunc(want, func(member string, _ float64) bool { return !belongs(holders[member]) })
			if !slices.Equal(slices.Sorted(slices.Values(setContents(set))), slices.Sorted(maps.Keys(want))) {
				t.Errorf("seed %d: the %s of sets is wrong", seed, name)
			}
			z.Pack()
			got := map[string]float64{}
			for member, score := range z.All() {
				got[string(member)] = score
			}
			if !maps.Equal(got, want) || z.Len() != len(want) {
				t.Errorf("seed %d: the sorted %s is wrong", seed, name)
			}
		}
		expect("union", Union(operands), SortedUnion(weighted, Sum), func(int) bool { return true })
		expect("intersection", Intersection(operands), SortedIntersection(weighted, Sum), func(h int) bool { return h == 1<<len(operands)-1 })
		expect("difference", Difference(operands), SortedDifference(operands), func(h int) bool { return h == 1 })
	}
}

// A metered counts the members that are yielded or looked up.
type metered struct {
	Operand
	steps *int
}

func (m metered) Score(member []byte) (float64, bool) {
	*m.steps++
	return m.Operand.Score(member)
}

func (m metered) All() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		m.Operand.All()(func(member []byte, score float64) bool {
			*m.steps++
			return yield(member, score)
		})
	}
}

func TestAlgebraTakesTheShortWay(t *testing.T) {
	var steps int
	operand := func(prefix string, size int) Operand { return metered{numberedSet(prefix, size).Scored(), &steps} }
	large, small := operand("a", 10_000), operand("a", 10)
	manySmall := slices.Repeat([]Operand{operand("b", 10)}, 100)
	for name, tc := range map[string]struct {
		run  func()
		most int
	}{
		"an intersection":         {func() { Intersection([]Operand{large, small}) }, 20},
		"a sorted intersection":   {func() { SortedIntersection([]Weighted{{large, 1}, {small, 1}}, Sum) }, 20},
		"small less large":        {func() { SortedDifference([]Operand{small, large}) }, 20},
		"large less many small":   {func() { SortedDifference(append([]Operand{large}, manySmall...)) }, 11_000},
		"a set less itself":       {func() { Difference([]Operand{large, small, large}) }, 0},
		"the first common member": {func() { Common([]Operand{large, large})(func([]byte) bool { return false }) }, 2},
	} {
		steps = 0
		tc.run()
		if steps > tc.most {
			t.Errorf("%s takes %d steps", name, steps)
		}
	}
}
