package lualib

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/tables"
)

// sorter is a median-of-three quicksort. It is not the standard library's sort because scripts
// see where equal elements end up, and Lua's error for an inconsistent order function.
type sorter struct {
	meter
	table *lua.LTable
	order *lua.LFunction // nil for the < operator
}

func tableSort(L *lua.LState) int {
	s := sorter{meter: meter{L: L}, table: TableArg(L), order: Optional(L, 2, FunctionArg, nil)}
	s.sort(1, tables.Length(s.table))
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
	pivot, parked := tables.Item(s.table, middle), last-1
	s.swap(middle, parked)
	low, high := first, parked
	for {
		for low++; s.less(tables.Item(s.table, low), pivot); low++ {
			s.checkOrder(low <= last)
		}
		for high--; s.less(pivot, tables.Item(s.table, high)); high-- {
			s.checkOrder(high >= first)
		}
		if high < low {
			s.swap(parked, low)
			return low
		}
		s.swap(low, high)
	}
}

func (s *sorter) checkOrder(inRange bool) {
	if !inRange {
		raise(s.L, "invalid order function for sorting")
	}
}

// orderPair swaps two elements if they are out of order, and reports whether they were.
func (s *sorter) orderPair(i, j int) bool {
	reversed := s.less(tables.Item(s.table, j), tables.Item(s.table, i))
	if reversed {
		s.swap(i, j)
	}
	return reversed
}

func (s *sorter) swap(i, j int) {
	a, b := tables.Item(s.table, i), tables.Item(s.table, j)
	tables.SetItem(s.table, i, b)
	tables.SetItem(s.table, j, a)
}

func (s *sorter) less(a, b lua.LValue) bool {
	if s.order != nil {
		s.check()
		return lua.LVAsBool(call(s.L, s.order, a, b))
	}
	s.spend(1)
	if a.Type() != b.Type() {
		raiseBare(s.L, "attempt to compare "+a.Type().String()+" with "+b.Type().String())
	}
	switch a := a.(type) {
	case lua.LNumber:
		return a < b.(lua.LNumber)
	case lua.LString:
		s.spend(len(a))
		return a < b.(lua.LString)
	}
	method := s.L.GetMetaField(a, "__lt")
	if method == lua.LNil || method != s.L.GetMetaField(b, "__lt") {
		raiseBare(s.L, "attempt to compare two "+a.Type().String()+" values")
	}
	return lua.LVAsBool(call(s.L, method, a, b))
}
