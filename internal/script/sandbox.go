package script

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/lualib"
)

const readOnlyMessage = "Attempt to modify a readonly table"

// seal makes all that outlives a script read-only.
func (m *machine) seal() {
	L := m.root
	setTypeMetatables(L, m.globals.RawGetString("string").(*lua.LTable))

	// No other library function can add to a table, and a read-only one looks empty to them.
	tableLibrary := m.globals.RawGetString("table").(*lua.LTable)
	insert := tableLibrary.RawGetString("insert").(*lua.LFunction)
	unguarded := insert.GFunction
	insert.GFunction = func(L *lua.LState) int {
		m.checkWritable(L, L.ToTable(1))
		return unguarded(L)
	}

	m.globals.ForEach(func(name, value lua.LValue) {
		if library, ok := value.(*lua.LTable); ok {
			m.globals.RawSet(name, m.readOnly(library))
		}
	})
	m.stringMetatable = m.readOnly(field("__index", m.globals.RawGetString("string")))

	missing := field("__index", L.NewFunction(func(L *lua.LState) int {
		name, ok := lualib.ToText(L.Get(2))
		if !ok {
			return raise(L, "Second argument to luaProtectedTableError must be a string or number")
		}
		return raise(L, "Script attempted to access nonexistent global variable '"+name+"'")
	}))
	m.globals.Metatable = missing
	L.Env = m.readOnly(m.globals)
	m.globals.RawSetString("_G", L.Env)
}

// readOnly returns an empty table that shows another through its metatable.
// The base functions know the difference, and hide it.
func (m *machine) readOnly(contents *lua.LTable) *lua.LTable {
	meta := field("__index", contents)
	meta.RawSetString("__newindex", m.root.NewFunction(func(L *lua.LState) int { return raise(L, readOnlyMessage) }))
	view := &lua.LTable{Metatable: meta}
	m.contents[view] = contents
	return view
}

// contentsOf returns what a script is to see in a table. It must not get hold of the result.
func (m *machine) contentsOf(table *lua.LTable) *lua.LTable {
	if table != nil && table.Metatable != lua.LNil && m.contents[table] != nil {
		return m.contents[table]
	}
	return table
}

func (m *machine) checkWritable(L *lua.LState, table *lua.LTable) {
	if m.contentsOf(table) != table {
		throw(L, lua.LString(readOnlyMessage))
	}
}

// field returns a table with one field.
func field(name string, value lua.LValue) *lua.LTable {
	table := newTable(0, 1)
	table.RawSetString(name, value)
	return table
}

// newTable makes room for only what is asked, unlike LState.NewTable.
func newTable(items, fields int) *lua.LTable { return (*lua.LState)(nil).CreateTable(items, fields) }
