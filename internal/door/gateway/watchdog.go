package gateway

import (
	"io"
	"math"
	"sync/atomic"
	"time"
)

// A watchdog keeps the time limits of all of a connection's requests with one timer.
type watchdog struct {
	timer   *time.Timer
	stopped atomic.Bool // for a look that is under way, and sets the timer again
}

// start calls isOverdue after each period, and closes conn once it says so.
func (w *watchdog) start(conn io.Closer, period time.Duration, isOverdue func() bool) {
	look := func() {
		switch {
		case w.stopped.Load():
		case isOverdue():
			conn.Close()
		default:
			w.timer.Reset(period)
		}
	}
	w.timer = time.AfterFunc(math.MaxInt64, look) // which needs the field
	w.timer.Reset(period)
}

func (w *watchdog) stop() {
	w.stopped.Store(true)
	w.timer.Stop()
}
