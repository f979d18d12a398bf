// Package lualib has the libraries of Redis's Lua 5.1: the base functions, coroutine,
// string, table, math, os.clock, cjson, cmsgpack, struct and bit.
package lualib

import (
	"maps"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/script/lua"
)

// maxStackSlots is how many values Redis lets a C function hold. It bounds results and nesting.
const maxStackSlots = 8000

// Functions are the members of a library, by name.
type Functions = map[string]lua.GoFunction

// Libraries is what the libraries of one Lua state remember between calls.
type Libraries struct {
	json   jsonSettings
	random generator
}

// Open gives a state its globals and the metatable of strings. All but the globals are sealed.
func Open(L *lua.State) *Libraries {
	libs := &Libraries{}
	libs.Reset()

	strings := NewLibrary(L, stringFunctions())
	Define(L, strings, "gfind", strings.Get(lua.String("gmatch")))
	L.StringMetatable = L.NewTable(0, 1)
	Define(L, L.StringMetatable, "__index", strings.Value())
	L.StringMetatable.Seal()

	started := time.Now()
	clock := func(L *lua.State) int { return returnNumber(L, time.Since(started).Seconds()) }

	L.Globals = newBase(L)
	install := func(name string, library *lua.Table) {
		library.Seal()
		Define(L, L.Globals, name, library.Value())
	}
	install("coroutine", NewLibrary(L, coroutineFunctions()))
	install("string", strings)
	install("table", NewLibrary(L, tableFunctions()))
	install("math", newMath(L, &libs.random))
	install("os", NewLibrary(L, Functions{"clock": clock}))
	install("cjson", withJSONConstants(L, NewLibrary(L, libs.json.functions())))
	install("cmsgpack", newMessagePack(L))
	install("struct", NewLibrary(L, Functions{"pack": structPack, "unpack": structUnpack, "size": structSize}))
	install("bit", NewLibrary(L, bitFunctions()))
	return libs
}

// Reset forgets what a script left behind: cjson's settings and the seed of math.random.
func (libs *Libraries) Reset() {
	libs.json = defaultJSONSettings()
	libs.random = generator{}
}

// NewLibrary is for setting a state up, before any run. So is Define.
func NewLibrary(L *lua.State, members Functions) *lua.Table {
	library := L.NewTable(0, len(members))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		Define(L, library, name, lua.Builtin(members[name]))
	}
	return library
}

// Define adds a member to a library.
func Define(L *lua.State, library *lua.Table, name string, v lua.Value) {
	L.Set(library, L.Intern(name), v)
}

// returnString copies the text.
func returnString(L *lua.State, s string) int { return L.Return(L.NewString(s)) }

func returnNumber[T int | int32 | float64](L *lua.State, n T) int {
	return L.Return(lua.Number(float64(n)))
}

func repeat(out lua.Buffer, c byte, count int) {
	for range count {
		out.AddByte(c)
	}
}

// addInteger writes the low bytes of a value, and zeros beyond the eighth.
func addInteger(out lua.Buffer, value uint64, size int, bigEndian bool) {
	for i := range size {
		if bigEndian {
			i = size - 1 - i
		}
		out.AddByte(byte(value >> (8 * i)))
	}
}
