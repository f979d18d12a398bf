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
	L := m.state
	m.job, m.resp3 = job, false
	L.Begin(m.budget, job.MaxMemory)
	defer m.tidy()
	L.Push(m.start)
	if failure := L.Try(0, 1); failure != nil {
		return m.report(failure)
	}
	return encoder{m, out, len(out.Buf)}.value(L.Pop(), 0)
}

// start is a function of Lua's, because making the arguments may run out of memory.
func start(L *lua.State) int {
	m := machineOf(L)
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
	m.state.Globals.Replace(m.keysName, lua.False)
	m.state.Globals.Replace(m.argsName, lua.False)
	m.state.End()
	m.libraries.Reset()
	m.job = Job{}
	if cap(m.words) > keptWords {
		m.words, m.digits = nil, nil
	}
}

// report words an error that nothing caught.
func (m *machine) report(failure *lua.Failure) error {
	table := failure.Value.Table()
	var message string
	switch {
	case m.interrupted():
		message = string(errKilled)
	case table == nil:
		message = "ERR " + lualib.Describe(failure.Value)
	case table.Get(lualib.ErrorField).IsString() || table.Get(lualib.ErrorField).IsNumber():
		message = lualib.Describe(table.Get(lualib.ErrorField))
	default:
		message = "ERR unknown error"
	}
	message = strings.Clone(libc.UntilZero(message)) // which must outlive the run
	if failure.Source != "" {
		message += fmt.Sprintf(" script: %s, on %s:%d.", m.job.Script.SHA[:], failure.Source, failure.Line)
	}
	message = strings.TrimRight(message, "\r\n")
	if table != nil && isCounted(table) {
		return PassedOn(message)
	}
	return Error(message)
}
