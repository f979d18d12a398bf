package script

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/script/lualib"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// ErrStopped ends a script after [Runner.Stop].
const ErrStopped Error = "ERR The server is shutting down"

const (
	errKilled     Error = "ERR Script killed by user with SCRIPT KILL..."
	errNotBusy    Error = "NOTBUSY No scripts in execution right now."
	errUnkillable Error = "UNKILLABLE Sorry the script already executed write commands against the dataset. " +
		"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command."
)

// A Runner runs one script at a time. Any goroutine may call Kill and Stop.
type Runner struct {
	// SetBusy is told when a script passes its threshold, and when that script ends.
	SetBusy func(bool)

	lock    lockorder.Mutex[lockorder.Script] // guards the fields below it
	machine *machine                          // made when first needed
	running bool
	busy    bool
	stopped bool
	wrote   atomic.Bool

	// The timer is not set for each script, which would be slow. When it fires, it
	// looks at the script that is running then.
	timer     *time.Timer
	timerSet  bool
	started   time.Time
	threshold time.Duration
}

// A Job is one run of a script.
type Job struct {
	Script     *Script
	Keys, Args [][]byte
	Host       Host
	// Threshold is how long it may run before it counts as busy; 0 is for ever.
	Threshold time.Duration
}

// Run writes the script's reply. If it returns an error, discard what it wrote.
func (r *Runner) Run(job Job, out *reply.Writer) error {
	m := r.begin(job.Threshold)
	if m == nil {
		return ErrStopped
	}
	sound := false
	defer func() { r.end(m, sound) }()
	err := m.run(job, out)
	sound = true
	if err != nil && r.Stopped() {
		return ErrStopped
	}
	return err
}

func (r *Runner) begin(threshold time.Duration) *machine {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.stopped {
		return nil
	}
	if r.machine == nil {
		r.machine = newMachine()
	}
	if r.timer == nil {
		r.timer = time.AfterFunc(threshold, r.checkTime)
	}
	if threshold > 0 && (!r.timerSet || threshold != r.threshold) {
		r.timer.Reset(threshold)
		r.timerSet = true
	}
	r.running, r.started, r.threshold = true, time.Now(), threshold
	r.wrote.Store(false)
	return r.machine
}

func (r *Runner) end(m *machine, sound bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if !sound || m.ctx.Err() != nil {
		r.machine = nil
	}
	if r.busy {
		r.SetBusy(false)
	}
	r.running, r.busy = false, false
}

func (r *Runner) checkTime() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.timerSet = false
	if !r.running || r.busy || r.threshold == 0 {
		return
	}
	if left := r.threshold - time.Since(r.started); left > 0 {
		r.timer.Reset(left)
		r.timerSet = true
		return
	}
	r.busy = true
	r.SetBusy(true)
}

// BeginWrite is for the Host to call before a command that may write. After it
// succeeds, the script cannot be killed.
func (r *Runner) BeginWrite() error {
	if r.wrote.Load() {
		return nil
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.machine.ctx.Err() != nil {
		return errKilled
	}
	r.wrote.Store(true)
	return nil
}

// Kill ends a busy script, unless it has written.
func (r *Runner) Kill() error {
	r.lock.Lock()
	defer r.lock.Unlock()
	switch {
	case !r.busy:
		return errNotBusy
	case r.wrote.Load():
		return errUnkillable
	}
	r.machine.interrupt()
	return nil
}

// Stop ends any script, even one that has written, and refuses all later ones.
func (r *Runner) Stop() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.stopped = true
	if r.machine != nil {
		r.machine.interrupt()
		r.timer.Stop()
	}
}

// Stopped reports whether Stop has been called.
func (r *Runner) Stopped() bool {
	r.lock.Lock()
	defer r.lock.Unlock()
	return r.stopped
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
	if m.ctx.Err() != nil {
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
