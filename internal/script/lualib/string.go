package lualib

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func stringFunctions() functions {
	return functions{
		"byte":    stringByte,
		"char":    stringChar,
		"dump":    stringDump,
		"find":    stringFind,
		"format":  stringFormat,
		"gmatch":  stringGmatch,
		"gsub":    stringGsub,
		"len":     func(L *lua.LState) int { return returnNumber(L, len(StringArg(L, 1))) },
		"lower":   func(L *lua.LState) int { return returnString(L, flipCase(StringArg(L, 1), isUpper)) },
		"match":   stringMatch,
		"rep":     stringRep,
		"reverse": stringReverse,
		"sub":     stringSub,
		"upper":   func(L *lua.LState) int { return returnString(L, flipCase(StringArg(L, 1), isLower)) },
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

func stringSub(L *lua.LState) int {
	return returnString(L, between(StringArg(L, 1), longArg(L, 2), Optional(L, 3, longArg, -1)))
}

func stringByte(L *lua.LState) int {
	s := StringArg(L, 1)
	first := Optional(L, 2, longArg, 1)
	s = between(s, first, Optional(L, 3, longArg, first))
	if L.GetTop()+len(s) > maxStackSlots {
		raise(L, "stack overflow (string slice too long)")
	}
	for i := range len(s) {
		L.Push(lua.LNumber(s[i]))
	}
	return len(s)
}

func stringChar(L *lua.LState) int {
	chars := make([]byte, L.GetTop())
	for i := range chars {
		code := IntArg(L, i+1)
		if code < 0 || code > 255 {
			ArgumentError(L, i+1, "invalid value")
		}
		chars[i] = byte(code)
	}
	return returnString(L, string(chars))
}

// stringDump always fails: there is no Lua 5.1 bytecode to dump, and scripts could not load it.
func stringDump(L *lua.LState) int {
	FunctionArg(L, 1)
	raise(L, "unable to dump given function")
	return 0
}

func stringRep(L *lua.LState) int {
	s, count := StringArg(L, 1), max(IntArg(L, 2), 0)
	checkSize(L, int64(len(s))*int64(count))
	return returnString(L, strings.Repeat(s, count))
}

func stringReverse(L *lua.LState) int {
	chars := []byte(StringArg(L, 1))
	slices.Reverse(chars)
	return returnString(L, string(chars))
}

func flipCase(s string, applies func(byte) bool) string {
	chars := []byte(s)
	for i, c := range chars {
		if applies(c) {
			chars[i] ^= 0x20
		}
	}
	return string(chars)
}
