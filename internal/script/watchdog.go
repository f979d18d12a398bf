package script

import (
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A watchdog interrupts a run after one to two periods. Its timer is not set for
// each run, which would be slow: when it fires, it ends a run that it has met before.
type watchdog struct {
	lock     lockorder.Mutex[lockorder.Script] // guards the rest, and the clearing of the machine's interrupt
	watched  *machine                          // nil between runs
	met      bool
	period   time.Duration
	timer    *time.Timer
	timerSet bool
}

// begin takes a period of 0 for a run that may take for ever.
func (w *watchdog) begin(m *machine, period time.Duration) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if period > 0 && (!w.timerSet || period != w.period) {
		if w.timer == nil {
			w.timer = time.AfterFunc(period, w.look)
		}
		w.timer.Reset(period)
		w.timerSet = true
	}
	w.watched, w.met, w.period = m, false, period
}

// end leaves the machine ready for the next run, whoever has interrupted this one.
func (w *watchdog) end() (interrupted bool) {
	w.lock.Lock()
	defer w.lock.Unlock()
	interrupted = w.watched.interrupted()
	if interrupted {
		w.watched.clearInterrupt()
	}
	w.watched = nil
	return interrupted
}

func (w *watchdog) look() {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.timerSet = false
	switch {
	case w.watched == nil || w.period == 0:
	case w.met:
		w.watched.interrupt()
	default:
		w.met, w.timerSet = true, true
		w.timer.Reset(w.period)
	}
}
