package script

import "github.com/cellserver/cellserver/internal/script/lua"

// A table with one of these fields, or lualib.ErrorField, stands for a reply that Lua has no type for.
var (
	okField        = lua.Name("ok")
	doubleField    = lua.Name("double")
	bigNumberField = lua.Name("big_number")
	mapField       = lua.Name("map")
	setField       = lua.Name("set")
	verbatimField  = lua.Name("verbatim_string")

	// These are inside verbatimField.
	formatField, stringField = lua.Name("format"), lua.Name("string")
	// countedField marks the error of a command, which errorstats has already.
	countedField = lua.Name("ignore_error_stats_update")
)

func isCounted(errorReply *lua.Table) bool { return errorReply.Get(countedField) == lua.True }

// withField makes a table that has one.
func withField(L *lua.State, name, value lua.Value) lua.Value {
	L.Push(value)
	table := L.NewTable(0, 1)
	L.Set(table, name, L.Pop())
	return table.Value()
}
