package script

import (
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/reply"
)

// These end a trial, and no client sees them.
const (
	// ErrAbandoned is for one that its Host gave up, or that ran for too long.
	ErrAbandoned Error = "ERR the script must run again"
	// ErrCrowdedOut is for one that lacked the memory that others had.
	ErrCrowdedOut Error = "ERR the script must run again with more memory"
)

// longestPeriod is that of a trial's watchdog, unless the job's threshold is low.
const longestPeriod = 25 * time.Millisecond

// A Trier runs one goroutine's scripts beside those of others. Such a trial is never busy: one that takes
// long is cut short, for the caller to undo and to run again with [Runner.Run]. The zero value is ready for use.
type Trier struct{ seat *seat }

// Try is like [Runner.Run], but the error may be [ErrAbandoned] or [ErrCrowdedOut].
func (t *Trier) Try(r *Runner, job *Job, out *reply.Writer) (err error) {
	if r.Stopped() {
		return ErrStopped
	}
	s := r.machines.take(t.seat)
	t.seat = s
	s.begin(s.machine, min(job.Threshold/4, longestPeriod))
	sound := false
	defer func() {
		interrupted := s.end()
		if interrupted {
			err = ErrAbandoned
		} else if s.machine.state.WasCrowdedOut() {
			err = ErrCrowdedOut
		}
		s.leave(sound)
	}()
	err = s.machine.run(*job, out)
	sound = true
	return err
}

// Abandon is for the Host to end the script with, during Try.
func (t *Trier) Abandon() { t.seat.machine.interrupt() }

// A History is how a script's trials have gone. While they succeed it is only read, so cores do not contend for it.
type History struct {
	failures atomic.Int32 // in a row
	skips    atomic.Int32 // the runs that are still to go without a trial
}

// SkipsTrial reports whether the next run should be made alone at once.
func (h *History) SkipsTrial() bool { return h.skips.Load() > 0 }

// RanAlone notes a run that was made alone.
func (h *History) RanAlone() {
	if h.SkipsTrial() {
		h.skips.Add(-1)
	}
}

// Succeeded notes a trial that was kept.
func (h *History) Succeeded() {
	if h.failures.Load() != 0 {
		h.failures.Store(0)
	}
}

// Failed notes a trial after which the script had to run alone. So many runs are made alone, and four
// times as many after each failure in a row.
// So a script that always fails seldom pays twice, and one that seldom does stays parallel.
func (h *History) Failed(skips int32) {
	const mostInARow = 4
	earlier := min(h.failures.Load(), mostInARow)
	h.failures.Store(earlier + 1)
	h.skips.Store(skips << (2 * earlier))
}
