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
	// MaxMemory bounds the bytes that all of the Runner's running scripts hold together.
	MaxMemory int64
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
	if !sound || m.interrupted() {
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
