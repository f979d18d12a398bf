//go:build !unix

package cluster_test

import "testing"

func (program) fencesAPausedPrimary(t *testing.T) { t.Skip("there is no SIGSTOP") }
