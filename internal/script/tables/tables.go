// Package tables reads and writes gopher-lua's tables so that a sparse one stays
// small and has the length that Lua 5.1 gives it.
//
// gopher-lua pads a table's array up to any whole key. Here the array grows only
// by its next index, and never shrinks. Higher indexes are kept in the hash part
// until the array reaches them, so t[1], and any run of items that starts there,
// is always in the array. Other numeric keys must go through this package.
package tables

import (
	"math"
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// A farKey is an index in the hash part, where gopher-lua's Next would lose its way at a number.
type farKey struct{ lua.LNumber }

func far(i int) lua.LValue { return farKey{lua.LNumber(i)} }

// slots is the size of the array, with its nils. No method of LTable tells it.
func slots(t *lua.LTable) int {
	const arrayField = 1
	return reflect.ValueOf(t).Elem().Field(arrayField).Len()
}

func fitsArray(i int) bool { return i >= 1 && i < lua.MaxArrayIndex }

// asIndex recognizes the keys that gopher-lua would put in the array.
func asIndex(key lua.LValue) (int, bool) {
	n, ok := key.(lua.LNumber)
	return int(n), ok && lua.LNumber(int(n)) == n && fitsArray(int(n))
}

// Item is t[i] without metamethods.
func Item(t *lua.LTable, i int) lua.LValue {
	if !fitsArray(i) {
		return t.RawGetH(lua.LNumber(i))
	}
	if value := t.RawGetInt(i); value != lua.LNil {
		return value
	}
	return t.RawGetH(far(i))
}

// Get is t[key] without metamethods.
func Get(t *lua.LTable, key lua.LValue) lua.LValue {
	if i, ok := asIndex(key); ok {
		return Item(t, i)
	}
	return t.RawGetH(key)
}

// SetItem is t[i] = value without metamethods.
func SetItem(t *lua.LTable, i int, value lua.LValue) {
	switch size := slots(t); {
	case i <= size || !fitsArray(i):
		t.RawSetInt(i, value)
	case i > size+1:
		t.RawSetH(far(i), value)
	case value != lua.LNil:
		t.RawSetInt(i, value)
		absorb(t, i+1)
	}
}

// absorb moves the items from index i, which is just past the array, into it.
func absorb(t *lua.LTable, i int) {
	for ; t.RawGetH(far(i)) != lua.LNil; i++ {
		t.RawSetInt(i, t.RawGetH(far(i)))
		t.RawSetH(far(i), lua.LNil)
	}
}

// Set is t[key] = value without metamethods. The key is neither nil nor NaN.
func Set(t *lua.LTable, key, value lua.LValue) {
	if i, ok := asIndex(key); ok {
		SetItem(t, i, value)
	} else {
		t.RawSetH(key, value)
	}
}

// KeyProblem is Lua's error for a value that cannot be a key, or empty.
func KeyProblem(key lua.LValue) string {
	if n, ok := key.(lua.LNumber); ok && math.IsNaN(float64(n)) {
		return "table index is NaN"
	} else if key == lua.LNil {
		return "table index is nil"
	}
	return ""
}

// Fill stores a constructor's items from index 1. Even a nil takes a slot.
func Fill(t *lua.LTable, items []lua.LValue) {
	for i, item := range items {
		t.RawSetInt(i+1, item)
		if t.RawGetH(far(i+1)) != lua.LNil {
			t.RawSetH(far(i+1), lua.LNil)
		}
	}
	absorb(t, slots(t)+1)
}

// Length is #t: the array's size if its last slot is in use, or else a border found by bisection.
func Length(t *lua.LTable) int {
	used, empty := 0, slots(t)
	if t.RawGetInt(empty) != lua.LNil {
		return empty
	}
	for empty-used > 1 {
		if middle := (used + empty) / 2; t.RawGetInt(middle) == lua.LNil {
			empty = middle
		} else {
			used = middle
		}
	}
	return used
}

// Next is Lua's next.
func Next(t *lua.LTable, after lua.LValue) (key, value lua.LValue) {
	if i, ok := asIndex(after); ok && i > slots(t) {
		after = far(i)
	}
	key, value = t.Next(after)
	if index, ok := key.(farKey); ok {
		return index.LNumber, value
	}
	return key, value
}
