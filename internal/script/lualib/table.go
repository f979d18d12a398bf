package lualib

import (
	"iter"

	"github.com/cellserver/cellserver/internal/script/lua"
)

func tableFunctions() Functions {
	return Functions{
		"concat":   tableConcat,
		"foreach":  tableForeach,
		"foreachi": tableForeachi,
		"getn":     func(L *lua.State) int { return returnNumber(L, L.TableArg(1).Len()) },
		"insert":   tableInsert,
		"maxn":     tableMaxn,
		"remove":   tableRemove,
		"setn":     tableSetn,
		"sort":     tableSort,
	}
}

func tableConcat(L *lua.State) int {
	separator := lua.Optional(L, 2, (*lua.State).StringArg, "")
	t, out := L.TableArg(1), L.NewBuffer()
	first, last := lua.Optional(L, 3, (*lua.State).IntArg, 1), lua.Optional(L, 4, (*lua.State).IntArg, t.Len())
	for i := first; i <= last; i++ {
		switch item := t.Item(i); {
		case item.IsString():
			out.Add(item.Text())
		case item.IsNumber():
			out.AddNumber(item.Float())
		default:
			L.Raise("invalid value (%s) at index %d in table for 'concat'", item.Type(), i)
		}
		if i < last {
			out.Add(separator)
		}
	}
	return L.Return(out.Finish())
}

func tableInsert(L *lua.State) int {
	t := L.TableArg(1)
	end := t.Len() + 1
	position := end
	if L.Top() == 3 {
		position = L.IntArg(2)
	} else if L.Top() != 2 {
		L.Raise("wrong number of arguments to 'insert'")
	}
	if items := L.Items(t, end); items != nil && 1 <= position && position <= end {
		copy(items[position:], items[position-1:])
	} else {
		for i := end; i > position; i-- {
			L.Poll()
			L.SetItem(t, i, t.Item(i-1))
		}
	}
	L.SetItem(t, position, L.Arg(L.Top()))
	return 0
}

func tableRemove(L *lua.State) int {
	t := L.TableArg(1)
	length := t.Len()
	position := lua.Optional(L, 2, (*lua.State).IntArg, length)
	if position < 1 || position > length {
		return 0
	}
	L.Push(t.Item(position))
	if items := L.Items(t, length); items != nil {
		copy(items[position-1:], items[position:])
	} else {
		for i := position; i < length; i++ {
			L.Poll()
			L.SetItem(t, i, t.Item(i+1))
		}
	}
	L.SetItem(t, length, lua.Nil)
	return 1
}

func tableMaxn(L *lua.State) int {
	var highest float64
	for key := range L.TableArg(1).All() {
		if key.IsNumber() {
			highest = max(highest, key.Float())
		}
	}
	return returnNumber(L, highest)
}

func tableSetn(L *lua.State) int {
	L.TableArg(1)
	L.Raise("'setn' is obsolete")
	return 0
}

func tableForeach(L *lua.State) int {
	return visit(L, L.TableArg(1).All())
}

func tableForeachi(L *lua.State) int {
	t := L.TableArg(1)
	return visit(L, func(yield func(key, value lua.Value) bool) {
		for i := range t.Len() {
			if !yield(lua.Int(i+1), t.Item(i+1)) {
				return
			}
		}
	})
}

// visit calls the second argument with each pair, and returns its first result that is not nil.
func visit(L *lua.State, pairs iter.Seq2[lua.Value, lua.Value]) int {
	function := L.FunctionArg(2)
	for key, value := range pairs {
		if result := L.Apply(function, key, value); !result.IsNil() {
			return L.Return(result)
		}
	}
	return 0
}
