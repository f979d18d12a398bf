package script

import (
	"iter"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/lualib"
)

// maxCoroutines bounds those that a script has created and not run to their end.
const maxCoroutines = 2000

// A coroutine is a thread with a goroutine of its own. gopher-lua's lose track
// of the running thread after an error, and of the stack after some yields.
type coroutine struct {
	resumed bool // it runs, or waits for one that it resumed
	proceed func() (struct{}, bool)
	stop    func()
	pause   func(struct{}) bool
	failure *failure
}

func (m *machine) openCoroutines() {
	m.globals.RawSetString("coroutine", m.root.SetFuncs(m.root.NewTable(), map[string]lua.LGFunction{
		"create": func(L *lua.LState) int { return give(L, m.newCoroutine(L)) },
		"resume": m.resume, "wrap": m.wrap, "yield": m.yield,
		"status": func(L *lua.LState) int { return give(L, lua.LString(m.statusOf(threadArgument(L)))) },
		"running": func(L *lua.LState) int {
			if m.running == nil {
				return give(L, lua.LNil)
			}
			return give(L, m.running)
		},
	}))
}

func threadArgument(L *lua.LState) *lua.LState {
	thread := L.ToThread(1)
	if thread == nil {
		lualib.ArgumentError(L, 1, "coroutine expected")
	}
	return thread
}

func (m *machine) statusOf(thread *lua.LState) string {
	switch co := m.coroutines[thread]; {
	case co == nil:
		return "dead"
	case thread == m.running:
		return "running"
	case co.resumed:
		return "normal"
	}
	return "suspended"
}

func (m *machine) newCoroutine(L *lua.LState) *lua.LState {
	body := L.ToFunction(1)
	if body == nil || body.IsG {
		lualib.ArgumentError(L, 1, "Lua function expected")
	}
	if len(m.coroutines) >= maxCoroutines {
		raise(L, "too many coroutines")
	}
	thread, co := m.newThread(shallowStackCalls), new(coroutine)
	thread.Push(body)
	co.proceed, co.stop = iter.Pull(func(pause func(struct{}) bool) {
		co.pause = pause
		co.failure = m.protect(thread)
	})
	m.coroutines[thread] = co
	return thread
}

// switchTo runs a coroutine, and replaces L's values by those it yields or returns.
func (m *machine) switchTo(L, thread *lua.LState) (problem lua.LValue) {
	if status := m.statusOf(thread); status != "suspended" {
		return lua.LString("cannot resume " + status + " coroutine")
	}
	if m.nesting >= maxNesting {
		return lua.LString("C stack overflow")
	}
	move(L, thread, 1)
	co, resumer := m.coroutines[thread], m.running
	m.running, co.resumed = thread, true
	m.nesting++
	_, alive := co.proceed()
	m.nesting--
	m.running, co.resumed = resumer, false
	if !alive {
		delete(m.coroutines, thread)
	}
	if co.failure != nil {
		return co.failure.value
	}
	move(thread, L, 1)
	return nil
}

func (m *machine) resume(L *lua.LState) int {
	thread := threadArgument(L)
	L.Remove(1)
	if problem := m.switchTo(L, thread); problem != nil {
		return give(L, lua.LFalse, problem)
	}
	L.Insert(lua.LTrue, 1)
	return L.GetTop()
}

func (m *machine) wrap(L *lua.LState) int {
	thread := m.newCoroutine(L)
	return give(L, L.NewFunction(func(L *lua.LState) int {
		problem := m.switchTo(L, thread)
		if problem == nil {
			return L.GetTop()
		}
		if text, ok := lualib.ToText(problem); ok {
			return raise(L, text)
		}
		return throw(L, problem)
	}))
}

func (m *machine) yield(L *lua.LState) int {
	if L != m.running {
		return throw(L, lua.LString("attempt to yield across metamethod/C-call boundary"))
	}
	if !m.coroutines[L].pause(struct{}{}) {
		// No pcall lies between here and the coroutine's start, so this ends it.
		return throw(L, lua.LNil)
	}
	return L.GetTop()
}

// endCoroutines ends the goroutines of those that a script left suspended.
func (m *machine) endCoroutines() {
	for thread, co := range m.coroutines {
		co.stop()
		delete(m.coroutines, thread)
	}
}
