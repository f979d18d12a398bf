// Package rateheader has the HTTP headers that tell a client about its limit.
package rateheader

import "time"

// The names of the headers.
const (
	Limit      = "X-RateLimit-Limit"
	Remaining  = "X-RateLimit-Remaining"
	Reset      = "X-RateLimit-Reset"
	RetryAfter = "Retry-After"
)

// Seconds rounds up, so that a client does not come back too early.
func Seconds(d time.Duration) int64 {
	if d <= 0 {
		return 0
	}
	return int64((d-1)/time.Second) + 1
}
