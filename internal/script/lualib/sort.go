package lualib

import (
	"github.com/cellserver/cellserver/internal/script/lua"
)

// sorter is a median-of-three quicksort. It is not the standard library's sort because scripts
// see where equal elements end up, and Lua's error for an inconsistent order function.
type sorter struct {
	L     *lua.State
	table *lua.Table
	order lua.Value // nil for the < operator
}

func tableSort(L *lua.State) int {
	s := sorter{L: L, table: L.TableArg(1), order: lua.Optional(L, 2, (*lua.State).FunctionArg, lua.Nil)}
	s.sort(1, s.table.Len())
	return 0
}

// sort recurses into the smaller part only, which keeps the depth logarithmic.
func (s *sorter) sort(first, last int) {
	for first < last {
		s.orderPair(first, last)
		if last-first == 1 {
			return
		}
		middle := (first + last) / 2
		if !s.orderPair(first, middle) {
			s.orderPair(middle, last)
		}
		if last-first == 2 {
			return
		}
		if split := s.partition(first, middle, last); split-first < last-split {
			s.sort(first, split-1)
			first = split + 1
		} else {
			s.sort(split+1, last)
			last = split - 1
		}
	}
}

// partition moves the middle element to its final place, and returns that.
func (s *sorter) partition(first, middle, last int) int {
	pivot, parked := s.table.Item(middle), last-1
	s.L.Push(pivot) // where it is counted, even if the order function takes it out of the table
	s.swap(middle, parked)
	low, high := first, parked
	for {
		for low++; s.less(s.table.Item(low), pivot); low++ {
			s.checkOrder(low <= last)
		}
		for high--; s.less(pivot, s.table.Item(high)); high-- {
			s.checkOrder(high >= first)
		}
		if high < low {
			s.swap(parked, low)
			s.L.Pop()
			return low
		}
		s.swap(low, high)
	}
}

func (s *sorter) checkOrder(inRange bool) {
	if !inRange {
		s.L.Raise("invalid order function for sorting")
	}
}

// orderPair swaps two elements if they are out of order, and reports whether they were.
func (s *sorter) orderPair(i, j int) bool {
	reversed := s.less(s.table.Item(j), s.table.Item(i))
	if reversed {
		s.swap(i, j)
	}
	return reversed
}

func (s *sorter) swap(i, j int) {
	a, b := s.table.Item(i), s.table.Item(j)
	s.L.SetItem(s.table, i, b)
	s.L.SetItem(s.table, j, a)
}

func (s *sorter) less(a, b lua.Value) bool {
	if !s.order.IsNil() {
		return s.L.Apply(s.order, a, b).IsTrue()
	}
	s.L.Poll()
	return s.L.Less(a, b)
}
