package lualib

import (
	"slices"

	"github.com/cellserver/cellserver/internal/script/lua"
)

func stringFunctions() Functions {
	return Functions{
		"byte":    stringByte,
		"char":    stringChar,
		"dump":    stringDump,
		"find":    stringFind,
		"format":  stringFormat,
		"gmatch":  stringGmatch,
		"gsub":    stringGsub,
		"len":     func(L *lua.State) int { return returnNumber(L, len(L.StringArg(1))) },
		"lower":   func(L *lua.State) int { return flipCase(L, 'A', 'Z') },
		"match":   stringMatch,
		"rep":     stringRep,
		"reverse": stringReverse,
		"sub":     stringSub,
		"upper":   func(L *lua.State) int { return flipCase(L, 'a', 'z') },
	}
}

// fromStart turns a position that may count from the end of s into one that counts from 1.
func fromStart(s string, position int64) int64 {
	if position < 0 {
		return max(position+int64(len(s))+1, 0)
	}
	return position
}

// between is the part of s from one position to another, both included.
func between(s string, first, last int64) string {
	first, last = max(fromStart(s, first), 1), min(fromStart(s, last), int64(len(s)))
	if first > last {
		return ""
	}
	return s[first-1 : last]
}

func stringSub(L *lua.State) int {
	return returnString(L, between(L.StringArg(1), L.LongArg(2), lua.Optional(L, 3, (*lua.State).LongArg, -1)))
}

func stringByte(L *lua.State) int {
	s := L.StringArg(1)
	first := lua.Optional(L, 2, (*lua.State).LongArg, 1)
	s = between(s, first, lua.Optional(L, 3, (*lua.State).LongArg, first))
	if L.Top()+len(s) > maxStackSlots {
		L.Raise("stack overflow (string slice too long)")
	}
	for i := range len(s) {
		L.Push(lua.Int(int(s[i])))
	}
	return len(s)
}

func stringChar(L *lua.State) int {
	out := L.NewBuffer()
	for i := range L.Top() {
		code := L.IntArg(i + 1)
		if code < 0 || code > 255 {
			L.ArgumentError(i+1, "invalid value")
		}
		out.AddByte(byte(code))
	}
	return L.Return(out.Finish())
}

// stringDump always fails: there is no Lua 5.1 bytecode to dump, and scripts could not load it.
func stringDump(L *lua.State) int {
	L.FunctionArg(1)
	L.Raise("unable to dump given function")
	return 0
}

func stringRep(L *lua.State) int {
	s, count := L.StringArg(1), max(L.IntArg(2), 0)
	result, chars := L.NewBlank(int64(len(s)) * int64(count))
	for filled := copy(chars, s); filled < len(chars); {
		filled += copy(chars[filled:], chars[:filled])
	}
	return L.Return(result)
}

// returnCopy returns a copy of the first argument, for the caller to change first.
func returnCopy(L *lua.State) []byte {
	s := L.StringArg(1)
	result, chars := L.NewBlank(int64(len(s)))
	copy(chars, s)
	L.Push(result)
	return chars
}

func stringReverse(L *lua.State) int {
	slices.Reverse(returnCopy(L))
	return 1
}

func flipCase(L *lua.State, first, last byte) int {
	chars := returnCopy(L)
	for i, c := range chars {
		if first <= c && c <= last {
			chars[i] ^= 0x20
		}
	}
	return 1
}
