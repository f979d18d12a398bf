package script

import (
	"math"
	"math/bits"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
)

// decode turns the first of a command's items into a value, with those that are its elements.
func decode(L *lua.State, items reply.Items) (lua.Value, reply.Items) {
	kind, n, text, rest := items.Next()
	switch kind {
	case reply.Int:
		return lua.Number(float64(n)), rest
	case reply.Bulk:
		return L.NewBytes(text), rest
	case reply.Missing:
		return lua.False, rest
	case reply.Array:
		return decodeArray(L, int(n), rest)
	case reply.Status:
		return withField(L, okField, L.NewBytes(text)), rest
	case reply.Error:
		table := withField(L, lualib.ErrorField, L.NewBytes(text))
		L.Set(table.Table(), countedField, lua.True)
		return table, rest
	case reply.Bool:
		return lua.Bool(n != 0), rest
	case reply.Double:
		return withField(L, doubleField, lua.Number(math.Float64frombits(uint64(n)))), rest
	case reply.Verbatim:
		verbatim := withField(L, stringField, L.NewBytes(text))
		L.Set(verbatim.Table(), formatField, lua.String("txt"))
		return withField(L, verbatimField, verbatim), rest
	case reply.Map, reply.Set:
		return decodeEntries(L, kind, int(n), rest)
	}
	return lua.Nil, rest
}

// grownSize is that of an array that was filled item by item, as Redis's is. It shows in # once there are holes.
func grownSize(count int) int {
	if count == 0 {
		return 0
	}
	return 1 << bits.Len(uint(count-1))
}

func decodeArray(L *lua.State, count int, rest reply.Items) (lua.Value, reply.Items) {
	table := L.NewTable(grownSize(count), 0)
	L.Push(table.Value())
	for i := range count {
		var item lua.Value
		item, rest = decode(L, rest)
		L.SetItem(table, i+1, item)
	}
	return L.Pop(), rest
}

func decodeEntries(L *lua.State, kind reply.Kind, count int, rest reply.Items) (lua.Value, reply.Items) {
	table := L.NewTable(0, 0)
	L.Push(table.Value())
	for range count {
		var key lua.Value
		key, rest = decode(L, rest)
		value := lua.True
		if kind == reply.Map {
			value, rest = decode(L, rest)
		}
		L.Set(table, key, value)
	}
	if kind == reply.Map {
		return withField(L, mapField, L.Pop()), rest
	}
	return withField(L, setField, L.Pop()), rest
}
