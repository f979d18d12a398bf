package script

import (
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// ErrStopped ends a script after [Runner.Stop].
const ErrStopped Error = "ERR The server is shutting down"

// A Runner runs any number of trials at once, or else one script alone. Any goroutine may call Kill and Stop.
type Runner struct {
	// SetBusy is told when a script passes its threshold, and when that script ends.
	SetBusy func(bool)

	machines pool
	// reclaim takes the garbage of functions out of the budget, for a script that runs alone. It is nil without a Registry.
	reclaim  func()
	stopped  atomic.Bool
	busyKind atomic.Uint32 // of the last script that became busy

	lock    lockorder.Mutex[lockorder.Script] // guards the fields below it
	machine *machine                          // nil unless a script runs alone
	script  *Script
	request [][]byte
	busy    bool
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
	// MaxMemory bounds the bytes that all of the Runner's running scripts hold together.
	MaxMemory int64
	// Request is what has called a script that runs alone, for [Runner.BusyFunction].
	Request [][]byte
}

// Run runs a script alone, and writes its reply. If it returns an error, discard what it wrote.
func (r *Runner) Run(job Job, out *reply.Writer) error {
	var m *machine
	sound := false
	if f := job.Script.function; f != nil {
		m = f.library.home.take()
		defer func() { f.library.home.leave(sound) }()
	} else {
		s := r.machines.take(nil)
		m = s.machine
		m.state.Reclaim = r.reclaim
		defer func() {
			m.state.Reclaim = nil
			s.leave(sound)
		}()
	}
	begun := r.begin(m, &job)
	if !begun {
		sound = true
		return ErrStopped
	}
	defer r.end()
	err := m.run(job, out)
	sound = true
	if err != nil && r.Stopped() {
		return ErrStopped
	}
	return err
}

func (r *Runner) begin(m *machine, job *Job) bool {
	threshold := job.Threshold
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.Stopped() {
		return false
	}
	if r.timer == nil {
		r.timer = time.AfterFunc(threshold, r.checkTime)
	}
	if threshold > 0 && (!r.timerSet || threshold != r.threshold) {
		r.timer.Reset(threshold)
		r.timerSet = true
	}
	r.machine, r.started, r.threshold = m, time.Now(), threshold
	r.script, r.request = job.Script, job.Request
	r.wrote.Store(false)
	return true
}

func (r *Runner) end() {
	r.lock.Lock()
	defer r.lock.Unlock()
	if r.machine.interrupted() {
		r.machine.clearInterrupt()
	}
	if r.busy {
		r.SetBusy(false)
	}
	r.machine, r.script, r.request, r.busy = nil, nil, nil, false
}

func (r *Runner) checkTime() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.timerSet = false
	if r.machine == nil || r.busy || r.threshold == 0 {
		return
	}
	if left := r.threshold - time.Since(r.started); left > 0 {
		r.timer.Reset(left)
		r.timerSet = true
		return
	}
	r.busy = true
	r.busyKind.Store(uint32(r.script.kind()))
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
	if r.machine.interrupted() {
		return errKilled
	}
	r.wrote.Store(true)
	return nil
}

// Stop ends a script that runs alone, even one that has written, and refuses all later ones.
func (r *Runner) Stop() {
	r.lock.Lock()
	defer r.lock.Unlock()
	r.stopped.Store(true)
	if r.machine != nil {
		r.machine.interrupt()
	}
	if r.timer != nil {
		r.timer.Stop()
	}
}

// Stopped reports whether Stop has been called.
func (r *Runner) Stopped() bool { return r.stopped.Load() }
