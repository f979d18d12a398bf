package lualib

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

var eventToString, eventMetatable = lua.Name("__tostring"), lua.Name("__metatable")

func newBase(L *lua.State) *lua.Table {
	next, nextItem := lua.NextEntry(), lua.NextItem()
	base := NewLibrary(L, Functions{
		"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall,
		"type": typeFunction(L), "tonumber": tonumber, "tostring": tostring, "select": selectValues, "unpack": unpack,
		"getmetatable": getmetatable, "setmetatable": setmetatable,
		"load": load, "loadstring": loadstring, "collectgarbage": collectgarbage,
		"gcinfo":   func(L *lua.State) int { return returnNumber(L, int(kilobytesInUse(L))) },
		"pairs":    func(L *lua.State) int { return returnIterator(L, next, lua.Nil) },
		"ipairs":   func(L *lua.State) int { return returnIterator(L, nextItem, lua.Int(0)) },
		"rawequal": func(L *lua.State) int { return L.Return(lua.Bool(lua.Equal(L.AnyArg(1), L.AnyArg(2)))) },
		"rawget":   func(L *lua.State) int { return L.Return(L.TableArg(1).Get(L.AnyArg(2))) },
		"rawset": func(L *lua.State) int {
			L.Set(L.TableArg(1), L.AnyArg(2), L.AnyArg(3))
			return L.Return(L.Arg(1))
		},
	})
	Define(L, base, "next", next)
	Define(L, base, "_VERSION", lua.String("Lua 5.1"))
	Define(L, base, "_G", base.Value())
	return base
}

func returnIterator(L *lua.State, iterator, start lua.Value) int {
	subject := L.TableArg(1).Value()
	return L.Return(iterator) + L.Return(subject) + L.Return(start)
}

// typeFunction gives interned names, since scripts compare them with constants.
func typeFunction(L *lua.State) lua.GoFunction {
	var names [lua.NumberType + 1]lua.Value
	for t := range names {
		names[t] = L.Intern(lua.Type(t).String())
	}
	return func(L *lua.State) int { return L.Return(names[L.AnyArg(1).Type()]) }
}

func tonumber(L *lua.State) int {
	base := lua.Optional(L, 2, (*lua.State).IntArg, 10)
	if base == 10 {
		if n, ok := L.AnyArg(1).ToNumber(); ok {
			return returnNumber(L, n)
		}
		return L.Return(lua.Nil)
	}
	digits := strings.ToLower(strings.Trim(L.StringArg(1), " \t\n\v\f\r"))
	if base < 2 || base > 36 {
		L.ArgumentError(2, "base out of range")
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	// As with C's strtoul, a number that is too large saturates and a negative one wraps.
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil && n == 0 {
		return L.Return(lua.Nil)
	}
	if negative && err == nil {
		n = -n
	}
	return returnNumber(L, float64(n))
}

func tostring(L *lua.State) int {
	v := L.AnyArg(1)
	if method := L.Metamethod(v, eventToString); !method.IsNil() {
		return L.Return(L.Apply(method, v))
	}
	if text, ok := L.ToString(v); ok {
		return L.Return(text)
	}
	return returnString(L, Describe(v))
}

// Describe is tostring without metamethods.
func Describe(v lua.Value) string {
	switch v.Type() {
	case lua.StringType:
		return v.Text()
	case lua.NumberType:
		return string(libc.AppendNumber(nil, v.Float()))
	case lua.NilType:
		return "nil"
	case lua.BooleanType:
		return strconv.FormatBool(v.IsTrue())
	case lua.UserdataType:
		return "userdata: (nil)"
	}
	return fmt.Sprintf("%s: %#x", v.Type(), v.Address())
}

func selectValues(L *lua.State) int {
	top := L.Top()
	if strings.HasPrefix(L.Arg(1).Text(), "#") {
		return returnNumber(L, top-1)
	}
	skip := min(L.IntArg(1), top)
	if skip < 0 {
		skip += top
	}
	if skip < 1 {
		L.ArgumentError(1, "index out of range")
	}
	return top - skip
}

func unpack(L *lua.State) int {
	t := L.TableArg(1)
	first, last := lua.Optional(L, 2, (*lua.State).IntArg, 1), lua.Optional(L, 3, (*lua.State).IntArg, t.Len())
	count := max(0, int64(last)-int64(first)+1)
	if count+int64(L.Top()) > maxStackSlots {
		L.Raise("too many results to unpack")
	}
	for i := range int(count) {
		L.Push(t.Item(first + i))
	}
	return int(count)
}

func getmetatable(L *lua.State) int {
	v := L.AnyArg(1)
	meta := L.MetatableOf(v)
	if shown := L.Metamethod(v, eventMetatable); meta == nil || !shown.IsNil() {
		return L.Return(shown)
	}
	return L.Return(meta.Value())
}

func setmetatable(L *lua.State) int {
	t, meta := L.TableArg(1), L.Arg(2)
	if L.Top() < 2 || !meta.IsNil() && !meta.IsTable() {
		L.ArgumentError(2, "nil or table expected")
	}
	if !L.Metamethod(t.Value(), eventMetatable).IsNil() {
		L.Raise("cannot change a protected metatable")
	}
	L.SetMetatable(t, meta.Table())
	return L.Return(t.Value())
}

func kilobytesInUse(L *lua.State) float64 { return float64(L.InUse()) / 1024 }

// collectgarbage only corrects the script's count of its memory: the collector is the whole server's.
func collectgarbage(L *lua.State) int {
	switch option := lua.Optional(L, 1, (*lua.State).StringArg, "collect"); option {
	case "collect":
		L.Collect()
	case "count":
		return returnNumber(L, kilobytesInUse(L))
	case "step":
		return L.Return(lua.True)
	case "stop", "restart", "setpause", "setstepmul":
	default:
		L.ArgumentError(1, "invalid option '"+option+"'")
	}
	return returnNumber(L, 0)
}
