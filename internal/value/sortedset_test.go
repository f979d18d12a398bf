package value

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func collectScored(members iter.Seq2[[]byte, float64]) (all []scoredMember) {
	for member, score := range members {
		all = append(all, scoredMember{score, string(member)})
	}
	return all
}

func TestSortedSetAgainstASlice(t *testing.T) {
	for seed, names := range []int{5, 100, 200, 3000} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		z, model := new(SortedSet), []scoredMember(nil)
		for step := range 3000 {
			name := strconv.Itoa(r.IntN(names))
			member, score := []byte(name), []float64{math.Inf(-1), math.Inf(1), r.NormFloat64(), float64(r.IntN(9))}[r.IntN(4)]
			at := slices.IndexFunc(model, func(m scoredMember) bool { return m.member == name })
			if rank, got, found := z.Rank(member); found != (at >= 0) || found && (rank != at || got != model[at].score) {
				t.Fatalf("seed %d, step %d: %s has rank %d (%v), want %d", seed, step, name, rank, found, at)
			}
			start := r.IntN(len(model) + 1)
			end := min(start+r.IntN(20), len(model))
			backward := collectScored(z.Range(start, end, true))
			slices.Reverse(backward)
			if !slices.Equal(backward, model[start:end]) {
				t.Fatalf("seed %d, step %d: ranks %d to %d are %v", seed, step, start, end, backward)
			}
			switch op := r.IntN(100); {
			case op == 0:
				original := z
				z = z.Clone().(*SortedSet)
				original.RemoveRange(0, original.Len())
			case op == 1:
				z.RemoveRange(start, end)
				model = slices.Delete(model, start, end)
			case op < 15:
				if z.Remove(member) != (at >= 0) {
					t.Fatalf("seed %d, step %d: wrong answer on removing %s", seed, step, name)
				}
				model = slices.DeleteFunc(model, func(m scoredMember) bool { return m.member == name })
			default:
				z.Set(member, score)
				model = append(slices.DeleteFunc(model, func(m scoredMember) bool { return m.member == name }), scoredMember{score, name})
				slices.SortFunc(model, func(a, b scoredMember) int {
					return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.member, b.member))
				})
			}
			if step%10 == 0 && (z.Len() != len(model) || !slices.Equal(collectScored(z.All()), model)) {
				t.Fatalf("seed %d, step %d: the set differs from the model", seed, step)
			}
		}
		if z.Packed() != (names <= maxPackedScores) {
			t.Errorf("with %d names, Packed is %v", names, z.Packed())
		}
	}
}

func numberedSortedSet(n int) *SortedSet {
	z := new(SortedSet)
	for i := range n {
		z.Set([]byte(strconv.Itoa(i)), float64(i))
	}
	return z
}

func TestSortedSetScanMissesNothingThatStays(t *testing.T) {
	const kept = 500
	z, seen := numberedSortedSet(4*kept), map[string]bool{}
	r := rand.New(rand.NewPCG(1, 0))
	for cursor := uint64(0); ; {
		visits := 0
		cursor = z.Scan(cursor, 10, func(member []byte, _ float64) { seen[string(member)], visits = true, visits+1 })
		if visits > 10 {
			t.Fatalf("one step visited %d members", visits)
		}
		if cursor == 0 {
			break
		}
		for range 10 {
			z.Remove([]byte(strconv.Itoa(kept + r.IntN(3*kept))))
			z.Set([]byte(strconv.Itoa(r.IntN(kept+100))), r.Float64())
		}
	}
	for i := range kept {
		if !seen[strconv.Itoa(i)] {
			t.Fatalf("the scan missed %d", i)
		}
	}
}

func TestSortedSetMemoryFollowsItsContents(t *testing.T) {
	for n, bytesEach := range map[int]int64{maxPackedScores: 16, 10_000: 110} {
		z := numberedSortedSet(n)
		full := z.Memory()
		z.RemoveRange(n/50, n)
		if full > int64(n)*bytesEach || z.Memory() > full/10 {
			t.Errorf("%d members took %d bytes, and %d take %d", n, full, z.Len(), z.Memory())
		}
	}
}

func TestEmptyingALargeSortedSetVisitsNoMember(t *testing.T) {
	const n = 10_000
	z := numberedSortedSet(n)
	tree := z.large
	z.RemoveRange(0, n)
	if !z.Empty() || tree.order.Len() != n {
		t.Errorf("%d members are left, and %d were removed one by one", z.Len(), n-tree.order.Len())
	}
}

func TestSortedSetSearchLooksAtFewMembers(t *testing.T) {
	looks := 0
	rank := numberedSortedSet(1 << 14).Search(func(_ []byte, score float64) bool {
		looks++
		return score >= 12345
	})
	if rank != 12345 || looks > 17 {
		t.Errorf("found rank %d after %d looks", rank, looks)
	}
}
