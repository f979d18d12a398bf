package lualib

import (
	"iter"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/tables"
)

func tableFunctions() functions {
	return functions{
		"concat":   tableConcat,
		"foreach":  tableForeach,
		"foreachi": tableForeachi,
		"getn":     func(L *lua.LState) int { return returnNumber(L, tables.Length(TableArg(L))) },
		"insert":   tableInsert,
		"maxn":     tableMaxn,
		"remove":   tableRemove,
		"setn":     tableSetn,
		"sort":     tableSort,
	}
}

// entries visits a table in the order of Lua's next.
func entries(t *lua.LTable) iter.Seq2[lua.LValue, lua.LValue] {
	return func(yield func(key, value lua.LValue) bool) {
		key, value := tables.Next(t, lua.LNil)
		for key != lua.LNil && yield(key, value) {
			key, value = tables.Next(t, key)
		}
	}
}

func tableConcat(L *lua.LState) int {
	separator := Optional(L, 2, StringArg, "")
	t, out := TableArg(L), newOutput(L)
	first, last := Optional(L, 3, IntArg, 1), Optional(L, 4, IntArg, tables.Length(t))
	for i := first; i <= last; i++ {
		text, ok := ToText(tables.Item(t, i))
		if !ok {
			raise(L, "invalid value (%s) at index %d in table for 'concat'", tables.Item(t, i).Type(), i)
		}
		out.add(text)
		if i < last {
			out.add(separator)
		}
	}
	return returnString(L, out.finish())
}

func tableInsert(L *lua.LState) int {
	t := TableArg(L)
	end := tables.Length(t) + 1
	position := end
	if L.GetTop() == 3 {
		position = IntArg(L, 2)
	} else if L.GetTop() != 2 {
		raise(L, "wrong number of arguments to 'insert'")
	}
	m := meter{L: L}
	for i := end; i > position; i-- {
		m.spend(1)
		tables.SetItem(t, i, tables.Item(t, i-1))
	}
	tables.SetItem(t, position, L.Get(-1))
	return 0
}

func tableRemove(L *lua.LState) int {
	t := TableArg(L)
	length := tables.Length(t)
	position := Optional(L, 2, IntArg, length)
	if position < 1 || position > length {
		return 0
	}
	L.Push(tables.Item(t, position))
	m := meter{L: L}
	m.spend(length - position)
	for i := position; i < length; i++ {
		t.RawSetInt(i, t.RawGetInt(i+1))
	}
	t.RawSetInt(length, lua.LNil)
	return 1
}

func tableMaxn(L *lua.LState) int {
	highest, m := lua.LNumber(0), meter{L: L}
	for key := range entries(TableArg(L)) {
		m.spend(1)
		if n, ok := key.(lua.LNumber); ok {
			highest = max(highest, n)
		}
	}
	return returnNumber(L, float64(highest))
}

func tableSetn(L *lua.LState) int {
	TableArg(L)
	raise(L, "'setn' is obsolete")
	return 0
}

func tableForeach(L *lua.LState) int {
	return visit(L, entries(TableArg(L)))
}

func tableForeachi(L *lua.LState) int {
	t := TableArg(L)
	return visit(L, func(yield func(key, value lua.LValue) bool) {
		for i := range tables.Length(t) {
			if !yield(lua.LNumber(i+1), tables.Item(t, i+1)) {
				return
			}
		}
	})
}

// visit calls the second argument with each pair, and returns its first result that is not nil.
func visit(L *lua.LState, pairs iter.Seq2[lua.LValue, lua.LValue]) int {
	function, m := FunctionArg(L, 2), meter{L: L}
	for key, value := range pairs {
		m.check()
		if result := call(L, function, key, value); result != lua.LNil {
			L.Push(result)
			return 1
		}
	}
	return 0
}
