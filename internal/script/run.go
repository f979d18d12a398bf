package script

import (
	"context"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/script/lualib"
)

// interrupt ends the run in progress, or else the next, with an error that no pcall can catch. Any goroutine may call it.
func (m *machine) interrupt() { m.cancel() }

func (m *machine) interrupted() bool { return m.ctx.Err() != nil }

// clearInterrupt makes the machine usable again. It is called between runs, and never at the same time as interrupt.
func (m *machine) clearInterrupt() {
	m.ctx, m.cancel = context.WithCancel(context.Background())
	for _, thread := range m.threads {
		thread.SetContext(m.ctx)
	}
}

func (m *machine) run(job Job, out *reply.Writer) error {
	m.host, m.resp3 = job.Host, false
	m.globals.RawSetString("KEYS", stringList(job.Keys))
	m.globals.RawSetString("ARGV", stringList(job.Args))
	thread := m.borrowThread()
	defer m.tidy()
	thread.Push(thread.NewFunctionFromProto(job.Script.proto))
	if f := m.protect(thread); f != nil {
		return m.report(f, job.Script)
	}
	return encoder{m, out, len(out.Buf)}.value(thread.Get(1), 0)
}

// tidy lets go of all that belonged to the script.
func (m *machine) tidy() {
	const maxKeptBytes, maxKeptArgs, maxKeptThreads = 64 << 10, 1024, 8
	m.returnThread()
	m.libraries.Reset()
	if len(m.coroutines) > 0 {
		m.endCoroutines()
	}
	m.globals.RawSetString("KEYS", lua.LFalse)
	m.globals.RawSetString("ARGV", lua.LFalse)
	if cap(m.argBytes) > maxKeptBytes || cap(m.args) > maxKeptArgs {
		m.args, m.argBytes = nil, nil
	}
	if len(m.threads) > maxKeptThreads {
		clear(m.threads[maxKeptThreads:])
		m.threads = m.threads[:maxKeptThreads]
	}
}

func stringList(texts [][]byte) *lua.LTable {
	table := newTable(len(texts), 0)
	for i, text := range texts {
		table.RawSetInt(i+1, lua.LString(text))
	}
	return table
}

// report words an error that nothing caught.
func (m *machine) report(f *failure, s *Script) error {
	message := "ERR " + display(f.value)
	if m.interrupted() {
		message = string(errKilled)
	} else if table, ok := f.value.(*lua.LTable); ok {
		if message, ok = lualib.ToText(table.RawGetString("err")); !ok {
			message = "ERR unknown error"
		}
	}
	message = untilZero(lua.LString(message))
	if f.where.chunk != nil {
		message += fmt.Sprintf(" script: %s, on %s:%d.", s.SHA[:], f.where.name, f.where.line)
	}
	return Error(strings.TrimRight(message, "\r\n"))
}
