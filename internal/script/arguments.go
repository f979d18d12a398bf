package script

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

func anyArgument(L *lua.LState, n int) lua.LValue {
	if n > L.GetTop() {
		raiseArgument(L, n, "value expected")
	}
	return L.Get(n)
}

// tableArgument reads the first argument.
func tableArgument(L *lua.LState) *lua.LTable {
	table := L.ToTable(1)
	if table == nil {
		raiseType(L, 1, "table")
	}
	return table
}

func textArgument(L *lua.LState, n int) string {
	text, ok := toText(L.Get(n))
	if !ok {
		raiseType(L, n, "string")
	}
	return text
}

func intArgument(L *lua.LState, n int) int {
	f, ok := toNumber(L.Get(n))
	if !ok {
		raiseType(L, n, "number")
	}
	return int(int32(truncate(f)))
}

func optionalInt(L *lua.LState, n, otherwise int) int {
	if L.Get(n) == lua.LNil {
		return otherwise
	}
	return intArgument(L, n)
}

// truncate converts as C does on x86-64, whatever the processor.
func truncate(f float64) int64 {
	if math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}
