// Package wait sleeps for as long as a context allows.
package wait

import (
	"context"
	"time"
)

// Sleep returns early if ctx ends.
func Sleep(ctx context.Context, length time.Duration) (toTheEnd bool) {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
