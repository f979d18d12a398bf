package value

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// memberPrefixes lead to a set of integers, a packed one and a large one.
func memberPrefixes() []string { return []string{"", "word", strings.Repeat("x", maxPackedMemberSize)} }

func numberedSet(prefix string, size int) *Set {
	s := new(Set)
	for i := range size {
		s.Add([]byte(prefix + strconv.Itoa(i)))
	}
	return s
}

func setContents(s *Set) (members []string) {
	for member := range s.All() {
		members = append(members, string(member))
	}
	return members
}

func TestSetAgreesWithAModel(t *testing.T) {
	for seed := range uint64(24) {
		r := rand.New(rand.NewPCG(seed, 0))
		prefix, size := memberPrefixes()[seed%3], []int{4, 60, 500, 2000}[seed%4]
		s, model := new(Set), map[string]bool{}
		for phase, addPercent := range []int{95, 50, 5, 80} {
			copied, before := s.Clone().(*Set), setContents(s)
			for range 1000 {
				member := strconv.Itoa(r.IntN(size) - size/2)
				if phase > 0 && r.IntN(2) == 0 {
					member = prefix + member
				}
				had := model[member]
				right := s.Has([]byte(member)) == had
				switch {
				case r.IntN(100) < addPercent:
					model[member] = true
					right = right && s.Add([]byte(member)) != had
				case r.IntN(4) == 0 && len(model) > 0:
					member = string(s.Pop())
					right = right && model[member]
					delete(model, member)
				default:
					right = right && s.Delete([]byte(member)) == had
					delete(model, member)
				}
				if !right || s.Len() != len(model) {
					t.Fatalf("seed %d: wrong about %q", seed, member)
				}
			}
			if !slices.Equal(slices.Sorted(slices.Values(setContents(s))), slices.Sorted(maps.Keys(model))) {
				t.Fatalf("seed %d: the members differ", seed)
			}
			if !slices.Equal(setContents(copied), before) {
				t.Fatalf("seed %d: a copy changed", seed)
			}
		}
	}
}

func TestSetMemoryFollowsItsContents(t *testing.T) {
	for _, prefix := range memberPrefixes() {
		for _, size := range []int{maxPackedMembers, 10_000} {
			s := numberedSet(prefix, size)
			if perMember := int(s.Memory()) / size; perMember <= len(prefix) || perMember > len(prefix)+60 {
				t.Errorf("%d members like %q take %d bytes each", size, prefix, perMember)
			}
			for s.Len() > 1 {
				s.Pop()
			}
			if s.Memory() > 500 {
				t.Errorf("the last of %d members like %q takes %d bytes", size, prefix, s.Memory())
			}
		}
	}
}

func TestPopIsFair(t *testing.T) {
	const size, expected, sevenDeviations = 20, 1000, 220
	for _, prefix := range memberPrefixes() {
		s, counts := numberedSet(prefix, size), map[string]int{}
		members := setContents(s)
		for range size * expected {
			counts[string(s.Clone().(*Set).Pop())]++
		}
		for _, member := range members {
			if n := counts[member]; n < expected-sevenDeviations || n > expected+sevenDeviations {
				t.Errorf("%q was popped %d times, not about %d", member, n, expected)
			}
		}
	}
}
