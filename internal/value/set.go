package value

import (
	"bytes"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/number"
)

// Redis's default limits for a small set, whose order clients can see.
const (
	maxSetIntegers      = 512
	maxPackedMembers    = 128
	maxPackedMemberSize = 64
)

// A Set holds distinct byte strings. The zero value is empty. It copies what it
// is given.
//
// A set of integers is in ascending order. After its first other member, new
// ones go at the end, until the set first becomes large.
type Set struct {
	// At most one of these is in use.
	integers []int64
	small    packed
	large    *dict[struct{}]
}

// Type is the reply of TYPE.
func (*Set) Type() string { return "set" }

// Encoding is the reply of OBJECT ENCODING.
func (s *Set) Encoding() string {
	if len(s.integers) > 0 {
		return "intset"
	}
	return packedOr(s.large == nil, "hashtable")
}

// Empty reports whether there are no members.
func (s *Set) Empty() bool { return s.Len() == 0 }

// Memory estimates the bytes in use.
func (s *Set) Memory() int64 {
	if s.large != nil {
		return int64(unsafe.Sizeof(*s)) + s.large.memory()
	}
	return int64(unsafe.Sizeof(*s)) + 8*int64(cap(s.integers)) + s.small.memory()
}

// Clone copies the set.
func (s *Set) Clone() Object {
	if s.large != nil {
		return &Set{large: s.large.clone()}
	}
	return &Set{integers: slices.Clone(s.integers), small: s.small.clone()}
}

// View is described at [Collection].
func (s *Set) View() *View {
	if s.large == nil {
		return nil
	}
	return s.large.newView(func(member string, _ struct{}) Element { return Element{Text: bytesOf(member)} })
}

// Len counts the members.
func (s *Set) Len() int {
	if s.large != nil {
		return s.large.len()
	}
	return len(s.integers) + s.small.len()
}

// Has reports whether member is in the set.
func (s *Set) Has(member []byte) (found bool) {
	switch {
	case s.large != nil:
		found = s.large.find(member) != nil
	case s.small.len() > 0:
		_, found = s.small.find(member, 1)
	default:
		_, found = s.findInteger(member)
	}
	return found
}

func (s *Set) findInteger(member []byte) (index int, found bool) {
	if n, isInteger := number.ParseInt(member); isInteger {
		return slices.BinarySearch(s.integers, n)
	}
	return 0, false
}

// Add reports whether member is new.
func (s *Set) Add(member []byte) (added bool) {
	if s.large != nil {
		return s.large.set(member, struct{}{})
	}
	if s.Has(member) {
		return false
	}
	switch n, isInteger := number.ParseInt(member); {
	case isInteger && s.small.len() == 0 && s.Len() < maxSetIntegers:
		index, _ := slices.BinarySearch(s.integers, n)
		s.integers = slices.Insert(s.integers, index, n)
	case len(member) <= maxPackedMemberSize && s.Len() < maxPackedMembers:
		s.packIntegers()
		s.small.insert(s.small.end(), member)
	default:
		s.enlarge()
		s.large.set(member, struct{}{})
	}
	return true
}

func (s *Set) packIntegers() {
	var digits [20]byte
	for _, n := range s.integers {
		s.small.insert(s.small.end(), strconv.AppendInt(digits[:0], n, 10))
	}
	s.integers = nil
}

func (s *Set) enlarge() {
	large := newDict[struct{}]()
	for member := range s.All() {
		large.set(member, struct{}{})
	}
	*s = Set{large: large}
}

// Delete removes a member, and reports whether it was there.
func (s *Set) Delete(member []byte) (found bool) {
	var at int
	switch {
	case s.large != nil:
		_, found = s.large.delete(member)
	case s.small.len() > 0:
		at, found = s.small.find(member, 1)
		if found {
			s.small.remove(at, 1)
		}
	default:
		at, found = s.findInteger(member)
		if found {
			s.integers = trimmed(slices.Delete(s.integers, at, at+1))
		}
	}
	return found
}

// Pop removes a member of a set that is not empty, each as likely as any other.
// The result stays valid, but must not be changed.
func (s *Set) Pop() (member []byte) {
	switch {
	case s.large != nil:
		text, _ := s.large.random()
		member = bytesOf(text)
	case s.small.len() > 0:
		member, _ = s.small.at(s.small.skip(0, rand.IntN(s.Len())))
		member = bytes.Clone(member)
	default:
		member = strconv.AppendInt(nil, s.integers[rand.IntN(s.Len())], 10)
	}
	s.Delete(member)
	return member
}

// All yields the members, each valid only until the next. Neither they nor the
// set must be changed meanwhile.
func (s *Set) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		switch {
		case s.large != nil:
			for member := range s.large.all() {
				if !yield(bytesOf(member)) {
					return
				}
			}
		case s.small.len() > 0:
			s.small.all()(yield)
		default:
			var digits [20]byte
			for _, n := range s.integers {
				if !yield(strconv.AppendInt(digits[:0], n, 10)) {
					return
				}
			}
		}
	}
}

// Scan is like [Hash.Scan]. A member is valid only during its visit.
func (s *Set) Scan(cursor uint64, count int64, visit func(member []byte)) (next uint64) {
	if s.large != nil {
		return s.large.scan(cursor, count, func(member string, _ struct{}) { visit(bytesOf(member)) })
	}
	for member := range s.All() {
		visit(member)
	}
	return 0
}
