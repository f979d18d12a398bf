package script

import (
	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
)

// A machine is a Lua state with Redis's globals, which runs one script after another.
type machine struct {
	state     *lua.State
	libraries *lualib.Libraries
	budget    *lua.Budget
	// start is the function that calls the job's script.
	start              lua.Value
	keysName, argsName lua.Value
	// The state has one of these as its globals. Functions have no KEYS and ARGV.
	scriptGlobals, functionGlobals *lua.Table
	// roots is nil but for the resident machine, and draft unless that is loading a library.
	roots func(visit func(lua.Value))
	draft *draft

	job   Job
	resp3 bool // what redis.setresp chose
	// words and digits are reused by each command.
	words  [][]byte
	digits []byte
}

func newMachine(budget *lua.Budget) *machine {
	L := lua.NewState()
	m := &machine{
		state: L, libraries: lualib.Open(L), budget: budget,
		start: lua.Builtin(start), keysName: L.Intern("KEYS"), argsName: L.Intern("ARGV"),
	}
	L.Host, L.BeforeSharedWrite = m, m.refuseState
	m.scriptGlobals, m.functionGlobals = L.Globals, newFunctionGlobals(L)
	L.Set(L.Globals, m.keysName, lua.False)
	L.Set(L.Globals, m.argsName, lua.False)
	redis := newRedisLibrary(L)
	defineScriptsOwn(L, redis)
	redis.Seal()
	lualib.Define(L, L.Globals, "redis", redis.Value())
	sealGlobals(L, L.Globals)
	return m
}

// newFunctionGlobals starts from a copy of the state's.
func newFunctionGlobals(L *lua.State) *lua.Table {
	globals := L.NewTable(0, 0)
	for name, v := range L.Globals.All() {
		L.Set(globals, name, v)
	}
	redis := newRedisLibrary(L)
	redis.Seal()
	lualib.Define(L, globals, "redis", redis.Value())
	lualib.Define(L, globals, "_G", globals.Value())
	sealGlobals(L, globals)
	return globals
}

// noteState is called before a function changes its library. From then on, what it holds may last, so it loses the room of [resident.limitFor].
func (m *machine) noteState() {
	if library := m.job.Script.function.library; !library.keepsState.Load() {
		m.state.LowerLimit(m.job.MaxMemory)
		library.keepsState.Store(true)
	}
}

// refuseState ends a trial before it makes such a change, which others could see and nobody could undo.
func (m *machine) refuseState() {
	m.job.Script.function.library.keepsState.Store(true)
	m.interrupt()
}

func machineOf(L *lua.State) *machine { return L.Host.(*machine) }

// sealGlobals also makes it an error to read one that does not exist.
func sealGlobals(L *lua.State, globals *lua.Table) {
	meta := lualib.NewLibrary(L, lualib.Functions{"__index": refuseUnknownGlobal})
	meta.Seal()
	L.SetMetatable(globals, meta)
	globals.Seal()
}

func refuseUnknownGlobal(L *lua.State) int {
	name, ok := L.ToText(L.Arg(2))
	switch {
	case L.Top() != 2:
		L.Raise("Wrong number of arguments to luaProtectedTableError")
	case !ok:
		L.Raise("Second argument to luaProtectedTableError must be a string or number")
	}
	return L.Fail(L.Locate(1, "Script attempted to access nonexistent global variable '"+libc.UntilZero(name)+"'"))
}

// interrupt ends the run in progress, or else the next, with an error that no pcall can catch. Any goroutine may call it.
func (m *machine) interrupt() { m.state.Interrupt() }

func (m *machine) interrupted() bool { return m.state.Interrupted() }

// clearInterrupt makes the machine usable again. It is called between runs, and never at the same time as interrupt.
func (m *machine) clearInterrupt() { m.state.ClearInterrupt() }
