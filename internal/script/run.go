package script

import (
	"fmt"
	"strings"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/script/lualib"
)

// A PassedOn is the error of a command with which a script has ended. It has been counted already.
type PassedOn string

func (e PassedOn) Error() string { return string(e) }

func (m *machine) run(job Job, out *reply.Writer) error {
	m.job, m.resp3 = job, false
	if m.roots != nil {
		return m.runLasting(out)
	}
	m.state.Begin(m.budget, job.MaxMemory)
	defer m.tidy()
	return m.execute(out)
}

// runLasting is the resident machine's run. It takes much garbage out of the budget at once, since trials cannot.
func (m *machine) runLasting(out *reply.Writer) error {
	const share = 16
	library, limit := m.job.Script.function.library, m.job.MaxMemory
	err := m.runInLibrary(library, limit, out)
	if m.state.Growth() > limit/share {
		library.home.reclaim()
	}
	return err
}

// runInLibrary runs a function that may change its library.
func (m *machine) runInLibrary(library *Library, limit int64, out *reply.Writer) error {
	home := library.home
	m.state.BeginLasting(m.budget, home.limitFor(library, limit), m.roots)
	defer m.tidy()
	*m.libraries = library.settings
	err := m.execute(out)
	if library.keepsState.Load() {
		inUse := m.state.InUse()
		library.settings = *m.libraries
		library.growth = min(library.growth+m.state.Growth(), inUse)
		home.withState = min(inUse, max(home.withState, limit))
	}
	return err
}

func (m *machine) execute(out *reply.Writer) error {
	L := m.state
	L.Push(m.start)
	if failure := L.Try(0, 1); failure != nil {
		return m.report(failure)
	}
	return encoder{m, out, len(out.Buf)}.value(L.Pop(), 0)
}

// start is a function of Lua's, because making the arguments may run out of memory.
func start(L *lua.State) int {
	m := machineOf(L)
	if f := m.job.Script.function; f != nil {
		L.Globals = m.functionGlobals
		L.Push(f.callback)
		L.Push(stringList(L, m.job.Keys))
		L.Push(stringList(L, m.job.Args))
		L.Call(2, 1)
		return 1
	}
	L.Globals.Replace(m.keysName, stringList(L, m.job.Keys))
	L.Globals.Replace(m.argsName, stringList(L, m.job.Args))
	L.Push(L.Load(m.job.Script.proto))
	L.Call(0, 1)
	return 1
}

func stringList(L *lua.State, texts [][]byte) lua.Value {
	list := L.NewTable(grownSize(len(texts)), 0)
	L.Push(list.Value())
	for i, text := range texts {
		L.SetItem(list, i+1, L.Borrow(text))
	}
	return L.Pop()
}

// tidy lets go of all that belonged to the script.
func (m *machine) tidy() {
	const keptWords = 1024
	if m.state.Globals == m.scriptGlobals {
		m.scriptGlobals.Replace(m.keysName, lua.False)
		m.scriptGlobals.Replace(m.argsName, lua.False)
	} else {
		m.state.Globals, m.draft = m.scriptGlobals, nil
	}
	m.state.End()
	m.libraries.Reset()
	m.job = Job{}
	if cap(m.words) > keptWords {
		m.words, m.digits = nil, nil
	}
}

// report words an error that nothing caught.
func (m *machine) report(failure *lua.Failure) error {
	message := string(errKilled)
	if !m.interrupted() {
		message = describeFailure(failure)
	}
	f := m.job.Script.function
	if failure.Source != "" && (f == nil || f.callback.IsLuaFunction()) {
		message += fmt.Sprintf(" script: %s, on %s:%d.", m.job.Script.title(), failure.Source, failure.Line)
	}
	message = strings.TrimRight(message, "\r\n")
	if table := failure.Value.Table(); table != nil && isCounted(table) {
		return PassedOn(message)
	}
	return Error(message)
}

// describeFailure returns a text that outlives the run.
func describeFailure(failure *lua.Failure) string {
	message := "ERR unknown error"
	switch table := failure.Value.Table(); {
	case table == nil:
		message = "ERR " + lualib.Describe(failure.Value)
	case table.Get(lualib.ErrorField).IsString() || table.Get(lualib.ErrorField).IsNumber():
		message = lualib.Describe(table.Get(lualib.ErrorField))
	}
	return strings.Clone(libc.UntilZero(message))
}
