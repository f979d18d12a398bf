package script

import (
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/reply"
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

// A Runner runs any number of trials at once, or else one script alone. Any goroutine may call Kill and Stop.
type Runner struct {
	// SetBusy is told when a script passes its threshold, and when that script ends.
	SetBusy func(bool)

	machines pool
	stopped  atomic.Bool

	lock    lockorder.Mutex[lockorder.Script] // guards the fields below it
	machine *machine                          // nil unless a script runs alone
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
}

// Run runs a script alone, and writes its reply. If it returns an error, discard what it wrote.
func (r *Runner) Run(job Job, out *reply.Writer) error {
	s, sound := r.machines.take(nil), false
	defer func() { s.leave(sound) }()
	begun := r.begin(s.machine, job.Threshold)
	if !begun {
		return ErrStopped
	}
	defer r.end()
	err := s.machine.run(job, out)
	sound = true
	if err != nil && r.Stopped() {
		return ErrStopped
	}
	return err
}

func (r *Runner) begin(m *machine, threshold time.Duration) bool {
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
	r.machine, r.busy = nil, false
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
