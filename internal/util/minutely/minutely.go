// Package minutely keeps traffic from filling the log with one warning.
package minutely

import (
	"log/slog"
	"sync/atomic"
	"time"
)

// A Warning is logged at most once a minute. The zero value is ready for many goroutines.
type Warning struct{ minute atomic.Int64 }

// Log takes the time in nanoseconds since 1970.
func (w *Warning) Log(log *slog.Logger, now int64, message string, args ...any) {
	minute := now / int64(time.Minute)
	if last := w.minute.Swap(minute); last != minute {
		log.Warn(message, args...)
	}
}
