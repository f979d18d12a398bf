// Package lualib gives a gopher-lua state the libraries of Redis's Lua 5.1: string, table, math,
// cjson, cmsgpack, struct and bit. gopher-lua's own are not used, since they differ from Lua 5.1
// in conversions and error texts, and can be neither interrupted nor bounded.
package lualib

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

// MaxStringSize is the length of the longest string that a library function builds.
const MaxStringSize = 512 << 20

// maxStackSlots is how many values Redis lets a C function hold. It bounds results and nesting.
const maxStackSlots = 8000

type functions = map[string]lua.LGFunction

// Libraries is what the libraries of one Lua state remember between calls.
type Libraries struct {
	json   jsonSettings
	random generator
}

// Open installs the libraries as global tables, and the metatable of strings.
func Open(L *lua.LState) *Libraries {
	libs := &Libraries{}
	libs.Reset()

	strings := newLibrary(L, stringFunctions())
	strings.RawSetString("gfind", strings.RawGetString("gmatch"))
	metatable := L.CreateTable(0, 1)
	metatable.RawSetString("__index", strings)
	L.SetMetatable(lua.LString(""), metatable)

	L.SetGlobal("string", strings)
	L.SetGlobal("table", newLibrary(L, tableFunctions()))
	L.SetGlobal("math", newMath(L, &libs.random))
	L.SetGlobal("cjson", newJSON(L, &libs.json, newNull(L)))
	L.SetGlobal("cmsgpack", newMessagePack(L))
	L.SetGlobal("struct", newLibrary(L, functions{"pack": structPack, "unpack": structUnpack, "size": structSize}))
	L.SetGlobal("bit", newLibrary(L, bitFunctions()))
	return libs
}

// Reset forgets what a script left behind: cjson's settings and the seed of math.random.
func (libs *Libraries) Reset() {
	libs.json = defaultJSONSettings()
	libs.random = generator{}
}

func newLibrary(L *lua.LState, members functions) *lua.LTable {
	library := L.CreateTable(0, len(members))
	for _, name := range slices.Sorted(maps.Keys(members)) {
		library.RawSetString(name, L.NewFunction(members[name]))
	}
	return library
}
