package compat_test

import (
	"testing"

	"github.com/cellserver/cellserver/celltest"
)

// runOurs starts our server and returns its address.
func runOurs(t *testing.T, flags ...string) string {
	t.Helper()
	return celltest.Run(t, flags...).Addr()
}

// runFrozen is runOurs with the clock stopped.
func runFrozen(t *testing.T, flags ...string) string {
	t.Helper()
	srv := celltest.Run(t, flags...)
	srv.Freeze()
	return srv.Addr()
}
