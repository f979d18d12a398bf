package slot

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// A Set is any number of slots. The zero value is empty, and == compares two.
type Set [Count / 64]uint64

// A Range is the slots from First to Last, both included.
type Range struct{ First, Last int }

// All returns every slot.
func All() Set { return Between(0, Count-1) }

// Between returns the slots from first to last.
func Between(first, last int) (s Set) {
	for slot := first; slot <= last; slot++ {
		s.Add(slot)
	}
	return s
}

// Has reports whether the slot is in the set.
func (s *Set) Has(slot int) bool { return s[uint(slot)%Count/64]&(1<<(uint(slot)%64)) != 0 }

// Add puts a slot in the set.
func (s *Set) Add(slot int) { s[slot/64] |= 1 << (slot % 64) }

// Len counts the slots.
func (s Set) Len() (count int) {
	for _, word := range s {
		count += bits.OnesCount64(word)
	}
	return count
}

// IsEmpty is true of the zero value.
func (s Set) IsEmpty() bool { return s == Set{} }

// With returns the slots that are in either set.
func (s Set) With(other Set) Set {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

// Without returns the slots that are not in other.
func (s Set) Without(other Set) Set {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

// Within returns the slots that are in both sets.
func (s Set) Within(other Set) Set { return s.Without(s.Without(other)) }

// Slots visits the slots in order.
func (s Set) Slots(visit func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !visit(i*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// Highest returns the last count slots, or all if there are no more.
func (s Set) Highest(count int) (highest Set) {
	for slot := Count - 1; slot >= 0 && count > 0; slot-- {
		if s.Has(slot) {
			highest.Add(slot)
			count--
		}
	}
	return highest
}

// Ranges returns the set as few ranges, in order.
func (s Set) Ranges() (ranges []Range) {
	for slot := range s.Slots {
		if last := len(ranges) - 1; last >= 0 && ranges[last].Last == slot-1 {
			ranges[last].Last = slot
		} else {
			ranges = append(ranges, Range{slot, slot})
		}
	}
	return ranges
}

// String has the form of CLUSTER NODES: "0-99 200".
func (s Set) String() string {
	var words []string
	for _, r := range s.Ranges() {
		word := strconv.Itoa(r.First)
		if r.Last > r.First {
			word += "-" + strconv.Itoa(r.Last)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// MarshalText gives String.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what String gives.
func (s *Set) UnmarshalText(text []byte) error {
	*s = Set{}
	next := 0
	for word := range strings.FieldsSeq(string(text)) {
		from, to, isRange := strings.Cut(word, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || first < next || last < first || last >= Count {
			return fmt.Errorf("%.20q is not a range of slots after the one before it", word)
		}
		*s = s.With(Between(first, last))
		next = last + 1
	}
	return nil
}
