// Package lualib gives a gopher-lua state the libraries of Redis's Lua 5.1.
package lualib

import lua "github.com/yuin/gopher-lua"

// MaxStringSize is the length of the longest string that a library function builds.
const MaxStringSize = 512 << 20

// Open installs the libraries as global tables.
func Open(L *lua.LState) {
	for _, open := range []lua.LGFunction{lua.OpenString, lua.OpenTable, lua.OpenMath} {
		L.Push(L.NewFunction(open))
		L.Call(0, 0)
	}
	for _, name := range []string{"cjson", "cmsgpack", "struct", "bit"} {
		L.SetGlobal(name, L.NewTable())
	}
}
