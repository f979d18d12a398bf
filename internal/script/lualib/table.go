package lualib

import (
	"iter"

	lua "github.com/yuin/gopher-lua"
)

func tableFunctions() functions {
	return functions{
		"concat":   tableConcat,
		"foreach":  tableForeach,
		"foreachi": tableForeachi,
		"getn":     func(L *lua.LState) int { return returnNumber(L, tableArg(L).Len()) },
		"insert":   tableInsert,
		"maxn":     tableMaxn,
		"remove":   tableRemove,
		"setn":     tableSetn,
		"sort":     tableSort,
	}
}

// element is t[i] without metamethods. RawGetInt alone sees only the array part.
func element(t *lua.LTable, i int) lua.LValue {
	if i < 1 || i >= lua.MaxArrayIndex {
		return t.RawGetH(lua.LNumber(i))
	}
	return t.RawGetInt(i)
}

// entries visits a table in the order of Lua's next.
func entries(t *lua.LTable) iter.Seq2[lua.LValue, lua.LValue] {
	return func(yield func(key, value lua.LValue) bool) {
		key, value := t.Next(lua.LNil)
		for key != lua.LNil && yield(key, value) {
			key, value = t.Next(key)
		}
	}
}

func tableConcat(L *lua.LState) int {
	separator := optional(L, 2, stringArg, "")
	t, out := tableArg(L), newOutput(L)
	first, last := optional(L, 3, intArg, 1), optional(L, 4, intArg, t.Len())
	for i := first; i <= last; i++ {
		text, ok := asString(element(t, i))
		if !ok {
			raise(L, "invalid value (%s) at index %d in table for 'concat'", element(t, i).Type(), i)
		}
		if out.add(text); i < last {
			out.add(separator)
		}
	}
	return returnString(L, out.finish())
}

func tableInsert(L *lua.LState) int {
	t := tableArg(L)
	end := t.Len() + 1
	position := end
	if L.GetTop() == 3 {
		position = intArg(L, 2)
	} else if L.GetTop() != 2 {
		raise(L, "wrong number of arguments to 'insert'")
	}
	if 1 <= position && position < end && end < lua.MaxArrayIndex {
		t.Insert(position, L.Get(-1))
		return 0
	}
	m := meter{L: L}
	for i := end; i > position; i-- {
		m.spend(1)
		t.RawSetInt(i, element(t, i-1))
	}
	t.RawSetInt(position, L.Get(-1))
	return 0
}

func tableRemove(L *lua.LState) int {
	t := tableArg(L)
	length := t.Len()
	position := optional(L, 2, intArg, length)
	if position < 1 || position > length {
		return 0
	}
	L.Push(t.Remove(position))
	return 1
}

func tableMaxn(L *lua.LState) int {
	highest, m := lua.LNumber(0), meter{L: L}
	for key := range entries(tableArg(L)) {
		m.spend(1)
		if n, ok := key.(lua.LNumber); ok {
			highest = max(highest, n)
		}
	}
	return returnNumber(L, float64(highest))
}

func tableSetn(L *lua.LState) int {
	tableArg(L)
	raise(L, "'setn' is obsolete")
	return 0
}

func tableForeach(L *lua.LState) int {
	return visit(L, entries(tableArg(L)))
}

func tableForeachi(L *lua.LState) int {
	t := tableArg(L)
	return visit(L, func(yield func(key, value lua.LValue) bool) {
		for i := range t.Len() {
			if !yield(lua.LNumber(i+1), element(t, i+1)) {
				return
			}
		}
	})
}

// visit calls the second argument with each pair, and returns its first result that is not nil.
func visit(L *lua.LState, pairs iter.Seq2[lua.LValue, lua.LValue]) int {
	function, m := functionArg(L, 2), meter{L: L}
	for key, value := range pairs {
		m.check()
		if result := call(L, function, key, value); result != lua.LNil {
			L.Push(result)
			return 1
		}
	}
	return 0
}
