package script

import (
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/script/tables"
)

// maxResults is Lua's limit on the values that a library function returns.
const maxResults = 8000

func (m *machine) openBase() {
	L := m.root
	next, nextItem := L.NewFunction(m.next), L.NewFunction(nextItem)
	L.SetFuncs(m.globals, map[string]lua.LGFunction{
		"assert": assert, "error": raiseValue, "pcall": m.pcall, "xpcall": m.xpcall,
		"tonumber": tonumber, "tostring": tostring, "select": selectValues, "unpack": unpack,
		"getmetatable": m.getmetatable, "setmetatable": m.setmetatable, "rawset": m.rawset,
		"load": m.load, "loadstring": loadstring, "collectgarbage": collectgarbage,
		"gcinfo":   func(L *lua.LState) int { return give(L, lua.LNumber(0)) },
		"type":     func(L *lua.LState) int { return give(L, lua.LString(lualib.AnyArg(L, 1).Type().String())) },
		"pairs":    func(L *lua.LState) int { return give(L, next, lualib.TableArg(L), lua.LNil) },
		"ipairs":   func(L *lua.LState) int { return give(L, nextItem, lualib.TableArg(L), lua.LNumber(0)) },
		"rawequal": func(L *lua.LState) int { return give(L, lua.LBool(lualib.AnyArg(L, 1) == lualib.AnyArg(L, 2))) },
		"rawget": func(L *lua.LState) int {
			return give(L, tables.Get(m.contentsOf(lualib.TableArg(L)), lualib.AnyArg(L, 2)))
		},
	})
	m.globals.RawSetString("next", next)
	m.globals.RawSetString("_VERSION", lua.LString("Lua 5.1"))
	started := time.Now()
	m.globals.RawSetString("os", field("clock", L.NewFunction(func(L *lua.LState) int {
		return give(L, lua.LNumber(time.Since(started).Seconds()))
	})))
}

func assert(L *lua.LState) int {
	switch {
	case lua.LVAsBool(lualib.AnyArg(L, 1)):
		return L.GetTop()
	case L.Get(2) == lua.LNil:
		return raise(L, "assertion failed!")
	}
	return raise(L, lualib.StringArg(L, 2))
}

func raiseValue(L *lua.LState) int {
	value, level := L.Get(1), lualib.Optional(L, 2, lualib.IntArg, 1)
	if text, ok := lualib.ToText(value); ok && level > 0 {
		place, _ := locate(L, level)
		value = lua.LString(place.prefix() + text)
	}
	return throw(L, value)
}

func (m *machine) pcall(L *lua.LState) int {
	lualib.AnyArg(L, 1)
	f := m.try(L, 1)
	if f == nil {
		L.Insert(lua.LTrue, 1)
		return L.GetTop()
	}
	// Scripts from before Redis 7 expect the error of a command to be a string.
	if table, ok := f.value.(*lua.LTable); ok && lua.LVCanConvToString(table.RawGetString("err")) {
		return give(L, lua.LFalse, table.RawGetString("err"))
	}
	return give(L, lua.LFalse, f.value)
}

// xpcall runs the handler after the stack has unwound, which without the debug
// library makes no difference.
func (m *machine) xpcall(L *lua.LState) int {
	handler := lualib.AnyArg(L, 2)
	L.SetTop(1)
	f := m.try(L, 1)
	succeeded := f == nil
	for attempts := 0; f != nil; attempts++ {
		if attempts == maxNesting || handler.Type() != lua.LTFunction {
			return give(L, lua.LFalse, lua.LString("error in error handling"))
		}
		give(L, handler, f.value)
		f = m.try(L, 1)
		if f == nil {
			L.SetTop(1)
		}
	}
	L.Insert(lua.LBool(succeeded), 1)
	return L.GetTop()
}

func tonumber(L *lua.LState) int {
	base := lualib.Optional(L, 2, lualib.IntArg, 10)
	if base == 10 {
		if n, ok := lualib.ToNumber(lualib.AnyArg(L, 1)); ok {
			return give(L, lua.LNumber(n))
		}
		return give(L, lua.LNil)
	}
	digits := strings.ToLower(strings.Trim(lualib.StringArg(L, 1), " \t\n\v\f\r"))
	if base < 2 || base > 36 {
		return lualib.ArgumentError(L, 2, "base out of range")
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
		return give(L, lua.LNil)
	}
	if negative && err == nil {
		n = -n
	}
	return give(L, lua.LNumber(n))
}

func tostring(L *lua.LState) int {
	value := lualib.AnyArg(L, 1)
	if method := metamethod(value, "__tostring"); method != lua.LNil {
		if goCallers(L) >= maxNesting {
			return throw(L, lua.LString("C stack overflow"))
		}
		give(L, method, value)
		L.Call(1, 1)
		return 1
	}
	return give(L, lua.LString(display(value)))
}

func display(value lua.LValue) string {
	if text, ok := lualib.ToText(value); ok {
		return text
	}
	if lualib.IsNull(value) {
		return "userdata: (nil)"
	}
	return value.String()
}

func selectValues(L *lua.LState) int {
	top := L.GetTop()
	if text, ok := L.Get(1).(lua.LString); ok && strings.HasPrefix(string(text), "#") {
		return give(L, lua.LNumber(top-1))
	}
	skip := min(lualib.IntArg(L, 1), top)
	if skip < 0 {
		skip += top
	}
	if skip < 1 {
		return lualib.ArgumentError(L, 1, "index out of range")
	}
	return top - skip
}

func unpack(L *lua.LState) int {
	table := lualib.TableArg(L)
	first, last := lualib.Optional(L, 2, lualib.IntArg, 1), lualib.Optional(L, 3, lualib.IntArg, tables.Length(table))
	count := max(0, int64(last)-int64(first)+1)
	if count+int64(L.GetTop()) > maxResults {
		return raise(L, "too many results to unpack")
	}
	for i := range int(count) {
		L.Push(tables.Item(table, first+i))
	}
	return int(count)
}

func (m *machine) next(L *lua.LState) int {
	key, value := tables.Next(m.contentsOf(lualib.TableArg(L)), L.Get(2))
	if key == lua.LNil {
		return give(L, lua.LNil)
	}
	return give(L, key, value)
}

func nextItem(L *lua.LState) int {
	index := lualib.IntArg(L, 2) + 1
	value := tables.Item(lualib.TableArg(L), index)
	if value == lua.LNil {
		return 0
	}
	return give(L, lua.LNumber(index), value)
}

func (m *machine) getmetatable(L *lua.LState) int {
	switch v := lualib.AnyArg(L, 1).(type) {
	case lua.LString:
		return give(L, m.stringMetatable)
	case *lua.LTable:
		if m.contentsOf(v) == v {
			return give(L, L.GetMetatable(v))
		}
	}
	return give(L, lua.LNil)
}

func (m *machine) setmetatable(L *lua.LState) int {
	table, meta := lualib.TableArg(L), L.Get(2)
	if L.GetTop() < 2 || meta != lua.LNil && meta.Type() != lua.LTTable {
		return lualib.ArgumentError(L, 2, "nil or table expected")
	}
	if metamethod(table, "__metatable") != lua.LNil {
		return raise(L, "cannot change a protected metatable")
	}
	m.checkWritable(L, table)
	table.Metatable = meta
	return give(L, table)
}

func (m *machine) rawset(L *lua.LState) int {
	table, key, value := lualib.TableArg(L), lualib.AnyArg(L, 2), lualib.AnyArg(L, 3)
	m.checkWritable(L, table)
	if problem := tables.KeyProblem(key); problem != "" {
		return throw(L, lua.LString(problem))
	}
	tables.Set(table, key, value)
	return give(L, table)
}

func loadstring(L *lua.LState) int {
	source := lualib.StringArg(L, 1)
	return loadChunk(L, source, source)
}

func (m *machine) load(L *lua.LState) int {
	reader := lualib.FunctionArg(L, 1)
	var source strings.Builder
	for source.Len() <= maxSourceSize {
		L.SetTop(2)
		L.Push(reader)
		if f := m.try(L, 3); f != nil {
			return give(L, lua.LNil, f.value)
		}
		piece, ok := lualib.ToText(L.Get(3))
		if !ok && L.Get(3) != lua.LNil {
			return give(L, lua.LNil, lua.LString("reader function must return a string"))
		}
		if piece == "" {
			break
		}
		source.WriteString(piece)
	}
	return loadChunk(L, source.String(), "=(load)")
}

func loadChunk(L *lua.LState, source, name string) int {
	if L.Get(2) != lua.LNil {
		name = lualib.StringArg(L, 2)
	}
	proto, err := compile(source, name)
	if err != nil {
		return give(L, lua.LNil, lua.LString(err.Error()))
	}
	return give(L, L.NewFunctionFromProto(proto))
}

// collectgarbage has no effect: the collector is the whole server's.
func collectgarbage(L *lua.LState) int {
	option := "collect"
	if L.Get(1) != lua.LNil {
		option = lualib.StringArg(L, 1)
	}
	switch option {
	case "step":
		return give(L, lua.LTrue)
	case "collect", "count", "stop", "restart", "setpause", "setstepmul":
		return give(L, lua.LNumber(0))
	}
	return lualib.ArgumentError(L, 1, "invalid option '"+option+"'")
}
