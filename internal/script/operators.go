package script

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/script/tables"
)

// The functions here stand in for instructions that gopher-lua gets wrong.

func give(L *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		L.Push(v)
	}
	return len(values)
}

// metamethod looks only at the metatables that a script can set.
func metamethod(value lua.LValue, event string) lua.LValue {
	if table, ok := value.(*lua.LTable); ok {
		if meta, ok := table.Metatable.(*lua.LTable); ok {
			return meta.RawGetString(event)
		}
	}
	return lua.LNil
}

// callMetamethod returns nil if neither operand has one.
func callMetamethod(L *lua.LState, event string, a, b lua.LValue) lua.LValue {
	method := metamethod(a, event)
	if method == lua.LNil {
		method = metamethod(b, event)
	}
	if method == lua.LNil {
		return nil
	}
	give(L, method, a, b)
	L.Call(2, 1)
	defer L.Pop(1)
	return L.Get(-1)
}

// arithmetic is an operator on the function's two arguments.
func arithmetic(L *lua.LState, event string, compute func(a, b float64) float64) int {
	a, b := L.Get(1), L.Get(L.GetTop())
	x, firstOK := lualib.ToNumber(a)
	y, secondOK := lualib.ToNumber(b)
	if firstOK && secondOK {
		return give(L, lua.LNumber(compute(x, y)))
	}
	if result := callMetamethod(L, event, a, b); result != nil {
		return give(L, result)
	}
	if firstOK {
		return raiseOperand(L, "perform arithmetic on", b, 1)
	}
	return raiseOperand(L, "perform arithmetic on", a, 0)
}

func modulo(L *lua.LState) int {
	// The conversion keeps the product from being fused with the subtraction.
	return arithmetic(L, "__mod", func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) })
}

func length(L *lua.LState) int {
	switch v := L.Get(1).(type) {
	case lua.LString:
		return give(L, lua.LNumber(len(v)))
	case *lua.LTable:
		return give(L, lua.LNumber(tables.Length(v)))
	}
	return raiseOperand(L, "get length of", L.Get(1), 0)
}

// concatenate works from the right, joining each run of strings and numbers at once.
func concatenate(L *lua.LState) int {
	for top := L.GetTop(); top > 1; top = L.GetTop() {
		first := top + 1
		for first > 1 && lua.LVCanConvToString(L.Get(first-1)) {
			first--
		}
		var result lua.LValue
		if first < top {
			result = join(L, first, top)
		} else {
			first = top - 1
			result = concatenateObjects(L, first)
		}
		L.SetTop(first)
		L.Replace(first, result)
	}
	return 1
}

func concatenateObjects(L *lua.LState, left int) lua.LValue {
	result := callMetamethod(L, "__concat", L.Get(left), L.Get(left+1))
	if result == nil {
		if lua.LVCanConvToString(L.Get(left)) {
			left++
		}
		raiseOperand(L, "concatenate", L.Get(left), left-1)
	}
	return result
}

func join(L *lua.LState, first, last int) lua.LValue {
	parts, size := make([]string, 0, 8), 0
	for i := first; i <= last; i++ {
		text, _ := lualib.ToText(L.Get(i))
		if len(text) > lualib.MaxStringSize-size {
			raise(L, "string length overflow")
		}
		parts, size = append(parts, text), size+len(text)
	}
	return lua.LString(strings.Join(parts, ""))
}

func loopBound(L *lua.LState) int {
	n, ok := lualib.ToNumber(L.Get(1))
	if !ok {
		raise(L, "'for' "+L.ToString(2)+" must be a number")
	}
	return give(L, lua.LNumber(n))
}

// setTypeMetatables takes over what the interpreter does with operands of the
// wrong type: it reads strings as numbers by Go's rules, and its errors do not
// say enough to be reworded.
func setTypeMetatables(L *lua.LState, stringMethods *lua.LTable) {
	operators := map[string]func(a, b float64) float64{
		"__add": func(a, b float64) float64 { return a + b },
		"__sub": func(a, b float64) float64 { return a - b },
		"__mul": func(a, b float64) float64 { return a * b },
		"__div": func(a, b float64) float64 { return a / b },
		"__pow": math.Pow,
		"__unm": func(a, _ float64) float64 { return -a },
	}
	events := map[string]lua.LGFunction{"__call": raiseNotCallable}
	for event, compute := range operators {
		events[event] = func(L *lua.LState) int { return arithmetic(L, event, compute) }
	}
	shared := L.SetFuncs(L.NewTable(), events)
	for _, sample := range []lua.LValue{lua.LNil, lua.LTrue, lua.LNumber(0), &lua.LFunction{}, L} {
		L.SetMetatable(sample, shared)
	}
	ofStrings := L.SetFuncs(L.NewTable(), events)
	ofStrings.RawSetString("__index", stringMethods)
	L.SetMetatable(lua.LString(""), ofStrings)
}
