package script

import (
	"context"
	"log/slog"
	"math"
	"time"

	"github.com/cellserver/cellserver/internal/script/lua"
)

// A resident is the machine whose runs are lasting, with the libraries that it has made. All of their
// memory is in its account. It is used only by whoever has the keyspace to itself.
type resident struct {
	budget  *lua.Budget
	machine *machine // nil until it is needed
	// loadingGlobals are the machine's while the body of a library runs.
	loadingGlobals *lua.Table
	libraries      map[*Library]struct{}
	// size is the sum of the libraries' sizes.
	size int64
	// garbage is what may have become unreachable since the last measuring.
	garbage int64
	// measured says that nothing has changed since then.
	measured bool
	// withState is what was in use when a library last changed, within the limits that held until then.
	withState int64
}

// A Loading says how the body of a library runs.
type Loading struct {
	Timeout   time.Duration
	MaxMemory int64
	Log       *slog.Logger
}

func (r *resident) take() *machine {
	r.measured = false
	if r.machine == nil {
		m := newMachine(r.budget)
		m.roots = r.roots
		m.state.BeforeSharedWrite = m.noteState
		r.machine, r.loadingGlobals = m, newLoadingGlobals(m.state)
	}
	return r.machine
}

// leave drops a machine that is not sound, because its run ended in a panic. The next takes the libraries over.
func (r *resident) leave(sound bool) {
	if !sound {
		r.retire()
	}
}

func (r *resident) retire() {
	r.machine.state.Retire()
	r.machine = nil
}

func (r *resident) roots(visit func(lua.Value)) {
	for library := range r.libraries {
		library.values(visit)
	}
}

// load compiles a library and runs its body. It stays in the account until forget.
func (r *resident) load(name, source, body string, how Loading) (*Library, error) {
	chunk, err := lua.Compile(body, "@user_function")
	if err != nil {
		return nil, Error("ERR Error compiling function: " + err.Error())
	}
	m, sound := r.take(), false
	library := &Library{Name: name, Source: source, home: r, settings: *m.libraries}
	r.libraries[library] = struct{}{}
	loaded := false
	defer func() {
		if !loaded {
			delete(r.libraries, library)
		}
		r.garbage += max(m.state.Growth()-library.size, 0)
		r.leave(sound)
	}()
	err = r.runBody(library, chunk, how)
	sound = true
	if err != nil {
		return nil, err
	}
	if len(library.Functions) == 0 {
		return nil, Error("ERR No functions registered")
	}
	library.share()
	r.size += library.size
	loaded = true
	return library, nil
}

func (r *resident) runBody(library *Library, chunk *lua.Proto, how Loading) error {
	m := r.machine
	L := m.state
	m.job.Host = loadingHost{log: how.Log}
	m.draft = &draft{library, map[string]bool{}}
	L.Globals = r.loadingGlobals
	L.BeginLasting(r.budget, how.MaxMemory, m.roots)
	defer m.tidy()
	defer m.interruptAfter(how.Timeout)()
	// Like start, this is a function because it may run out of memory.
	L.Push(lua.Builtin(func(L *lua.State) int {
		L.Charge(len(library.Source) + chunk.Size())
		L.Push(L.Load(chunk))
		L.Call(0, 0)
		return 0
	}))
	const prefix = "ERR Error registering functions: "
	switch failure := L.Try(0, 0); {
	case failure == nil:
		return nil
	case m.interrupted():
		return Error(prefix + "ERR FUNCTION LOAD timeout")
	default:
		return Error(prefix + describeFailure(failure))
	}
}

// interruptAfter returns a function that calls the interrupt off, or clears it.
func (m *machine) interruptAfter(timeout time.Duration) (cancel func()) {
	fired := make(chan struct{})
	timer := time.AfterFunc(timeout, func() {
		m.interrupt()
		close(fired)
	})
	return func() {
		stopped := timer.Stop()
		if !stopped {
			<-fired
			m.clearInterrupt()
		}
	}
}

func (r *resident) forget(library *Library) {
	delete(r.libraries, library)
	r.measured = false
	r.size -= library.size
	r.garbage += library.size + library.growth
}

// collect gives memory back to the budget. Measuring takes as long as all the libraries are large, so it waits until that pays.
func (r *resident) collect() {
	const share = 8
	if r.garbage*share > r.inUse() || len(r.libraries) == 0 {
		r.reclaim()
	}
}

func (r *resident) reclaim() {
	switch {
	case r.machine == nil, r.measured:
	case len(r.libraries) == 0:
		r.retire()
	default:
		r.machine.state.Collect()
	}
	r.garbage, r.measured = 0, true
}

// limitFor lets a function without state go a little further, so that the state of others cannot stop it.
func (r *resident) limitFor(library *Library, limit int64) int64 {
	const share, least = 16, 256 << 10
	if library.keepsState.Load() {
		return limit
	}
	limit = max(limit, r.size, min(r.withState, r.inUse()))
	return limit + min(limit/share+least, math.MaxInt64-limit)
}

func (r *resident) inUse() int64 {
	if r.machine == nil {
		return 0
	}
	return r.machine.state.InUse()
}

// A loadingHost serves the body of a library, which can do nothing but log.
type loadingHost struct {
	Host
	log *slog.Logger
}

func (h loadingHost) Log(level slog.Level, message string) {
	h.log.Log(context.Background(), level, "a script says", "message", message)
}
