//go:build unix

package cluster_test

import (
	"syscall"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func (p program) fencesAPausedPrimary(t *testing.T) {
	c, g := p.runGateways(t, 2)
	primary, replicas := c.Shard(1, 1)
	g.chargeAt(c.Nodes...)
	conn := spend(t, primary)
	check(t, primary.Signal(syscall.SIGSTOP))
	awaitRefusal(t, replicas[0])
	g.chargeAt(replicas[0])

	// The request is there when it wakes, before any news.
	check(t, conn.Send("SET", "a", "1"))
	check(t, primary.Signal(syscall.SIGCONT))
	if reply, err := conn.Receive(); err == nil && !reply.IsError() {
		t.Errorf("the old primary answers %q", reply.Wire)
	}
	await(t, testkit.Connect(t, primary.Addr), "GET a", "-MOVED 15495 "+replicas[0].Addr)
	c.Shard(1, 1)
	g.chargeAt(c.Nodes...)
}
