// Package sleep waits for as long as a context allows.
package sleep

import (
	"context"
	"time"
)

// For returns the context's error if that ends first.
func For(ctx context.Context, length time.Duration) error {
	if length <= 0 {
		return nil
	}
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
