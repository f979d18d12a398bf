package script

import (
	"context"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/lualib"
)

const (
	// maxNesting is Lua's limit on protected calls and coroutines inside each other.
	maxNesting = 200
	// A stack is allocated whole, and a call through Go also takes Go's stack, so
	// only the script itself and its outermost pcall get Lua's full depth.
	deepStacks, deepStackCalls, shallowStackCalls = 2, 20000, 1000
	maxStackValues                                = 1 << 18
)

// A machine is a sandboxed Lua state, which runs one script after another.
type machine struct {
	// root holds the globals, and never runs a script.
	root    *lua.LState
	globals *lua.LTable // behind root.Env, which is read-only
	// contents has what each read-only table shows.
	contents        map[*lua.LTable]*lua.LTable
	stringMetatable *lua.LTable
	libraries       *lualib.Libraries

	ctx    context.Context //nolint:containedctx // gopher-lua is interrupted through it
	cancel context.CancelFunc

	enter *lua.LFunction
	// threads has a thread for each protected call in progress, and spare ones.
	threads    []*lua.LState
	protected  int
	nesting    int
	coroutines map[*lua.LState]*coroutine
	running    *lua.LState // the current coroutine, or nil

	host  Host
	resp3 bool // what redis.setresp chose
	// args and argBytes are reused by each command.
	args     [][]byte
	argBytes []byte
}

func newMachine() *machine {
	L := lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: 8, RegistrySize: 256, RegistryGrowStep: 8192, RegistryMaxSize: maxStackValues,
	})
	m := &machine{
		root: L, globals: L.G.Global,
		contents: map[*lua.LTable]*lua.LTable{}, coroutines: map[*lua.LState]*coroutine{},
	}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.enter = L.NewFunction(enter)
	m.libraries = lualib.Open(L)
	m.openBase()
	m.openCoroutines()
	m.openRedis()
	m.seal()
	return m
}

func (m *machine) newThread(calls int) *lua.LState {
	m.root.Options.CallStackSize = calls
	thread, _ := m.root.NewThread()
	thread.SetContext(m.ctx)
	return thread
}

// enter is the bottom of every stack, and calls its first argument.
func enter(L *lua.LState) int {
	L.Panic = unwind // PCall has just set its own
	returned := false
	defer func() {
		// When a tail call overflows the stack, gopher-lua panics looking for its line.
		if !returned && atFirstInstruction(L) {
			abandon(&failure{value: lua.LString("stack overflow")})
		}
	}()
	L.Call(L.GetTop()-1, lua.MultRet)
	returned = true
	return L.GetTop()
}

// protect calls the function on a thread's stack with the values above it, and
// leaves the results there.
func (m *machine) protect(thread *lua.LState) *failure {
	thread.Insert(m.enter, 1)
	err := thread.PCall(thread.GetTop()-1, lua.MultRet, nil)
	if err == nil {
		return nil
	}
	box, ok := err.(*lua.ApiError).Object.(*lua.LUserData) //nolint:errorlint // PCall wraps nothing
	if !ok && m.interrupted() {
		return &failure{value: lua.LNil} // at a function's last instruction, which has no site
	}
	if !ok {
		panic(err) // a fault of the server's, which no script may catch
	}
	return box.Value.(*failure)
}

// borrowThread returns an empty thread for a protected call. An error detaches
// every closure on its thread from the variables it shares, so the caller of a
// protected call must be on another.
func (m *machine) borrowThread() *lua.LState {
	if m.protected == len(m.threads) {
		calls := shallowStackCalls
		if m.protected < deepStacks {
			calls = deepStackCalls
		}
		m.threads = append(m.threads, m.newThread(calls))
	}
	m.protected++
	return m.threads[m.protected-1]
}

func (m *machine) returnThread() {
	m.protected--
	m.threads[m.protected].SetTop(0)
}

// try calls the function at index first with all the values above it. It
// replaces them by the results or, on failure, by nothing.
func (m *machine) try(L *lua.LState, first int) *failure {
	if m.nesting >= maxNesting {
		L.SetTop(first - 1)
		return &failure{lua.LString("C stack overflow"), innermost(L)}
	}
	thread := m.borrowThread()
	m.nesting++
	defer func() {
		m.nesting--
		m.returnThread()
	}()
	move(L, thread, first)
	f := m.protect(thread)
	move(thread, L, 1)
	return f
}

// move takes the values from index first upwards to another thread.
func move(from, to *lua.LState, first int) {
	to.Panic = unwind // in case its stack overflows
	from.XMoveTo(to, from.GetTop()-first+1)
}
