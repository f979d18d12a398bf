//go:build unix

package config

import (
	"math"
	"syscall"
)

// openFileLimit is the soft limit, which Go raises to the hard one at start-up.
func openFileLimit() int64 {
	limit := syscall.Rlimit{Cur: math.MaxInt64}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // fails only for a bad argument
	return int64(min(limit.Cur, math.MaxInt64))
}
