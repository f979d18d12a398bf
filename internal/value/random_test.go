package value

import (
	"iter"
	"slices"
	"strconv"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestAnIndexHasEveryElement(t *testing.T) {
	const size = 20
	for _, prefix := range memberPrefixes() {
		hash, z := new(Hash), new(SortedSet)
		for i := range size {
			hash.Set([]byte(prefix+strconv.Itoa(i)), nth(i))
			z.Set([]byte(prefix+strconv.Itoa(i)), float64(i))
		}
		members, fields, scored := numberedSet(prefix, size).Index(), hash.Index(), z.Index()
		for i := range size {
			text := []byte(prefix + strconv.Itoa(i))
			got := []string{describe(members(i)), describe(fields(i)), describe(scored(i))}
			want := []string{describe(Element{Text: text}), describe(Element{Text: text, Value: nth(i)}), describe(Element{Text: text, Score: float64(i)})}
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

// Each number is expected 1,000 times, give or take 32, so chance does not reach the bounds.
func TestDrawsAreFair(t *testing.T) {
	for name, tc := range map[string]struct {
		draw     func(n, count int) iter.Seq[int]
		n, count int
		distinct bool
	}{
		"a few of a few": {Distinct, 10, 2, true},
		"most of many":   {Distinct, 600, 500, true},
		"a few of many":  {Distinct, 600, 30, true},
		"with repeats":   {Repeating, 10, 50, false},
	} {
		times := make([]int, tc.n)
		for range 1000 * tc.n / tc.count {
			drawn := slices.Sorted(tc.draw(tc.n, tc.count))
			for _, i := range drawn {
				times[i]++
			}
			if len(drawn) != tc.count || tc.distinct && len(slices.Compact(drawn)) != tc.count {
				t.Fatalf("%s: drew %v", name, drawn)
			}
		}
		if slices.Min(times) < 750 || slices.Max(times) > 1250 {
			t.Errorf("%s: numbers came from %d to %d times", name, slices.Min(times), slices.Max(times))
		}
	}
}

func TestRepeatingCanBeReadTwice(t *testing.T) {
	numbers := Repeating(1000, 50)
	if first := slices.Collect(numbers); !slices.Equal(first, slices.Collect(numbers)) || slices.Equal(first, slices.Collect(Repeating(1000, 50))) {
		t.Error("one draw must repeat itself, and another must not")
	}
}

func TestAFewOfVeryManyCostLittle(t *testing.T) {
	var drawn []int
	if allocated := testkit.AllocatedBy(func() { drawn = slices.Collect(Distinct(1<<31-1, 5)) }); len(drawn) != 5 || allocated > 1<<20 {
		t.Errorf("%d numbers took %d bytes", len(drawn), allocated)
	}
}
