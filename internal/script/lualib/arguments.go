package lualib

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// raise throws an error that starts with the position of the caller, if that is Lua code.
func raise(L *lua.LState, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if proto, line := callSite(L); proto != nil {
		message = fmt.Sprintf("%s:%d: %s", proto.SourceName, line, message)
	}
	raiseBare(L, message)
}

// raiseBare throws an error without a position, as Lua's core does inside a library function.
func raiseBare(L *lua.LState, message string) {
	L.Error(lua.LString(message), 0)
}

func callSite(L *lua.LState) (proto *lua.FunctionProto, line int) {
	caller, ok := L.GetStack(1)
	if !ok {
		return nil, 0
	}
	value, _ := L.GetInfo("fl", caller, lua.LNil)
	if function, ok := value.(*lua.LFunction); ok {
		return function.Proto, caller.CurrentLine
	}
	return nil, 0
}

// ArgumentError names the running function as its caller did, and does not count a method's receiver.
func ArgumentError(L *lua.LState, n int, problem string) int {
	name := "?"
	if proto, line := callSite(L); proto != nil {
		running, _ := L.GetStack(0)
		_, _ = L.GetInfo("n", running, lua.LNil)
		if running.Name != "(anonymous)" {
			name = running.Name
		}
		if isMethodCall(proto, line, name) {
			n--
			if n == 0 {
				raise(L, "calling '%s' on bad self (%s)", name, problem)
			}
		}
	}
	raise(L, "bad argument #%d to '%s' (%s)", n, name, problem)
	return 0
}

// isMethodCall reports whether the first call of name on a line is written with a colon.
// gopher-lua reveals the line that is running, but not the instruction.
func isMethodCall(proto *lua.FunctionProto, line int, name string) bool {
	target := func(instruction uint32) uint32 { return instruction >> 18 & 0xff }
	for _, call := range proto.DbgCalls {
		if call.Name != name || call.Pc >= len(proto.Code) || proto.DbgSourcePositions[call.Pc] != line {
			continue
		}
		for _, instruction := range slices.Backward(proto.Code[:call.Pc]) {
			if target(instruction) == target(proto.Code[call.Pc]) {
				return int(instruction>>26) == lua.OP_SELF
			}
		}
	}
	return false
}

func typeError(L *lua.LState, n int, expected string) {
	got := "no value"
	if n <= L.GetTop() {
		got = L.Get(n).Type().String()
	}
	ArgumentError(L, n, expected+" expected, got "+got)
}

// ToText accepts a string or a number.
func ToText(value lua.LValue) (string, bool) {
	switch value := value.(type) {
	case lua.LString:
		return string(value), true
	case lua.LNumber:
		return NumberText(float64(value)), true
	}
	return "", false
}

// ToNumber accepts a number or a string that spells one.
func ToNumber(value lua.LValue) (float64, bool) {
	switch value := value.(type) {
	case lua.LNumber:
		return float64(value), true
	case lua.LString:
		return ParseNumber(string(value))
	}
	return 0, false
}

// AnyArg reads argument n, which may be nil but not missing.
func AnyArg(L *lua.LState, n int) lua.LValue {
	if n > L.GetTop() {
		ArgumentError(L, n, "value expected")
	}
	return L.Get(n)
}

// StringArg reads argument n as a string.
func StringArg(L *lua.LState, n int) string {
	s, ok := ToText(L.Get(n))
	if !ok {
		typeError(L, n, "string")
	}
	return s
}

func numberArg(L *lua.LState, n int) float64 {
	f, ok := ToNumber(L.Get(n))
	if !ok {
		typeError(L, n, "number")
	}
	return f
}

// TableArg reads the first argument.
func TableArg(L *lua.LState) *lua.LTable {
	table, ok := L.Get(1).(*lua.LTable)
	if !ok {
		typeError(L, 1, "table")
	}
	return table
}

// FunctionArg reads argument n as a function.
func FunctionArg(L *lua.LState, n int) *lua.LFunction {
	function, ok := L.Get(n).(*lua.LFunction)
	if !ok {
		typeError(L, n, "function")
	}
	return function
}

func longArg(L *lua.LState, n int) int64 { return Truncate(numberArg(L, n)) }

// IntArg keeps the low 32 bits, as Lua does wherever it wants a C int.
func IntArg(L *lua.LState, n int) int { return int(int32(longArg(L, n))) }

// Optional reads argument n, unless it is nil or missing.
func Optional[T any](L *lua.LState, n int, read func(*lua.LState, int) T, otherwise T) T {
	if L.Get(n) == lua.LNil {
		return otherwise
	}
	return read(L, n)
}

func returnString(L *lua.LState, s string) int {
	L.Push(lua.LString(s))
	return 1
}

func returnNumber[T int | int32 | float64](L *lua.LState, n T) int {
	L.Push(lua.LNumber(n))
	return 1
}

// call runs a Lua function and returns its first result.
func call(L *lua.LState, function lua.LValue, args ...lua.LValue) lua.LValue {
	L.Push(function)
	for _, arg := range args {
		L.Push(arg)
	}
	L.Call(len(args), 1)
	result := L.Get(-1)
	L.Pop(1)
	return result
}
