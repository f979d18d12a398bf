package compat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// TestFailoverAsInRedis runs each case on both programs.
func TestFailoverAsInRedis(t *testing.T) {
	binary := build(t)
	for kind, start := range map[string]func(*testing.T) running{
		"ours":  func(t *testing.T) running { return binary.start(t, "") },
		"Redis": func(t *testing.T) running { return binary.newFolder(t).startRedis(promptRedis) },
	} {
		for name, test := range map[string]func(linkedPair){
			"Refusals":      linkedPair.refusesABadFailover,
			"Abort":         linkedPair.abortsAFailover,
			"Timeout":       linkedPair.givesUpAFailoverAtItsTimeout,
			"Force":         linkedPair.forcesAFailover,
			"AnyReplica":    linkedPair.failsOverToTheReplicaThatIsReady,
			"Denied":        linkedPair.staysPrimaryWhenDenied,
			"PausedReplica": linkedPair.holdsTheStreamOnAPausedReplica,
		} {
			parallel(t, kind+"/"+name, func(t *testing.T) { test(newLinkedPair(t, start)) })
		}
	}
}

// A linkedPair is a primary and its replica, whose link can be stalled. Other connections between them are direct.
type linkedPair struct {
	primary, replica running
	network          *testkit.Proxy
	start            func() running
}

func newLinkedPair(t *testing.T, start func(*testing.T) running) linkedPair {
	p := linkedPair{primary: start(t), replica: start(t), start: func() running { return start(t) }}
	p.network = testkit.NewProxy(t, p.primary.Addr)
	p.replica.pointAt(p.network.Addr)
	p.replica.await("master_link_status:up")
	p.primary.Must("SET", "shared", "1")
	p.primary.says(":1", "WAIT", "1", "0")
	return p
}

func (p linkedPair) leaveReplicaBehind() {
	p.network.Stall(true)
	p.primary.Must("SET", "unsent", "1")
}

// hold sends a request that must not be answered yet, and returns what awaits the answer.
func (r running) hold(args ...string) (expect func(want string)) {
	r.t.Helper()
	conn := testkit.Connect(r.t, r.Addr)
	if err := conn.Send(args...); err != nil {
		r.t.Fatal(err)
	}
	r.await("blocked_clients:1")
	return func(want string) {
		r.t.Helper()
		if reply, err := conn.Receive(); err != nil || !strings.HasPrefix(reply.Wire, want) {
			r.t.Errorf("%q: got %q, %v; want %q", args, reply.Wire, err, want)
		}
	}
}

func (p linkedPair) refusesABadFailover() {
	const blindForce = "-ERR FAILOVER with force option requires both a timeout and target HOST and IP."
	target := "TO " + hostAndPort(p.replica.Addr)
	for line, want := range map[string]string{
		"FAILOVER FORCE TIMEOUT 1":   blindForce,
		"FAILOVER FORCE " + target:   blindForce,
		"FAILOVER TO 127.0.0.1 1":    "-ERR FAILOVER target HOST and PORT is not a replica.",
		"FAILOVER ABORT":             "-ERR No failover in progress.",
		"FAILOVER ABORT " + target:   "-ERR syntax error",
		"FAILOVER TIMEOUT 0":         "-ERR FAILOVER timeout must be greater than 0",
		"FAILOVER TO 127.0.0.1 port": "-ERR value is not an integer",
	} {
		p.primary.says(want, strings.Fields(line)...)
	}
	p.replica.says("-ERR FAILOVER is not valid when server is a replica.", "FAILOVER")
}

func (p linkedPair) abortsAFailover() {
	p.leaveReplicaBehind()
	p.primary.Must("FAILOVER")
	p.primary.await("role:master", "master_failover_state:waiting-for-sync")
	expect := p.primary.hold("INCR", "shared")
	p.primary.says("-ERR FAILOVER already in progress.", "FAILOVER")
	p.primary.says("-ERR REPLICAOF not allowed while failing over.", "REPLICAOF", "NO", "ONE")
	p.primary.says("-NOMASTERLINK Can't SYNC while failing over", "PSYNC", "?", "-1")
	p.primary.Must("CLIENT", "UNPAUSE")
	p.primary.says("$1\r\n1", "GET", "shared")
	p.primary.Must("FAILOVER", "ABORT")
	expect(":2")
	p.network.Stall(false)
	p.replica.mirrors("after the failover was aborted", p.primary)
}

func (p linkedPair) givesUpAFailoverAtItsTimeout() {
	p.leaveReplicaBehind()
	p.primary.failOverTo(p.replica, "TIMEOUT", "50")
	p.primary.says(":2", "INCR", "shared")
	p.primary.await("role:master", "master_failover_state:no-failover")
}

func (p linkedPair) forcesAFailover() {
	p.leaveReplicaBehind()
	p.primary.failOverTo(p.replica, "TIMEOUT", "50", "FORCE")
	p.primary.says("-", "SET", "held", "1") // READONLY, or LOADING if the snapshot is quick
	p.primary.await("role:slave", "master_failover_state:no-failover", "master_link_status:up")
	p.primary.says(":1", "EXISTS", "shared", "unsent", "held")
}

func (p linkedPair) failsOverToTheReplicaThatIsReady() {
	ready := p.start()
	ready.follow(p.primary)
	p.leaveReplicaBehind()
	p.primary.Must("FAILOVER")
	ready.await("role:master")
	ready.says(":2", "EXISTS", "shared", "unsent")
	p.network.Stall(false)
	p.replica.mirrors("through the old primary", ready)
}

func (p linkedPair) staysPrimaryWhenDenied() {
	p.replica.Must("CONFIG", "SET", "requirepass", "unknown to the primary")
	p.primary.Must("FAILOVER")
	p.primary.await("role:master", "master_failover_state:no-failover")
	p.primary.says(":2", "INCR", "shared")
	p.replica.mirrors("after the failover was denied", p.primary)
}

func (p linkedPair) holdsTheStreamOnAPausedReplica() {
	p.replica.Must("CLIENT", "PAUSE", "60000", "WRITE")
	p.primary.Must("INCR", "shared")
	p.primary.says(":0", "WAIT", "1", "100")
	p.replica.says("$1\r\n1", "GET", "shared")
	p.replica.says("-READONLY", "INCR", "shared")
	p.replica.Must("CLIENT", "UNPAUSE")
	p.replica.mirrors("after the pause", p.primary)
}

func TestPauseAndFailoverErrorsAsInRedis(t *testing.T) {
	runBoth(t).compare(t, 2).connect().same(slices.Concat(
		[]string{"CLIENT PAUSE", "CLIENT PAUSE a", "CLIENT PAUSE -1", "CLIENT PAUSE 1.5", "CLIENT PAUSE 9223372036854775807",
			"CLIENT PAUSE a b", "CLIENT PAUSE 1 WRITE a", "CLIENT PAUSE 0", "CLIENT PAUSE 1 all", "CLIENT UNPAUSE a", "CLIENT UNPAUSE"},
		[]string{"FAILOVER", "FAILOVER FORCE", "FAILOVER FORCE FORCE", "FAILOVER TIMEOUT", "FAILOVER TIMEOUT a", "FAILOVER TIMEOUT -1",
			"FAILOVER TIMEOUT 1 TIMEOUT 1", "FAILOVER TO a", "FAILOVER TO a 1 TO a 1", "FAILOVER TO a 1 TIMEOUT 9223372036854775807"},
	)...)
}
