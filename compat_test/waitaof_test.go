package compat_test

import (
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestWaitAOFAsInRedis(t *testing.T) {
	const script = `EVAL "return redis.call('WAITAOF', 0, 1, 0)" 0`
	for _, protocol := range []int{2, 3} {
		runBoth(t).compare(t, protocol).connect().same("WAITAOF a a a", "WAITAOF 2 a a", "WAITAOF -1 0 0", "WAITAOF 1 a a", "WAITAOF 1 -1 a",
			"WAITAOF 1 0 a", "WAITAOF 1 0 -1", "WAITAOF 1 0 9223372036854775807", "WAITAOF 1 0 0", "WAITAOF 0 0 0", "WAITAOF 0 0",
			"SET k 1", "WAITAOF 0 9223372036854775807 1", "MULTI", "WAITAOF 0 1 0", "WAITAOF 1 0 0", "EXEC", script)
	}
}

func (p program) waitsForTheLogsOfReplicas(t *testing.T) {
	const logs, onlyLocally, onBoth = "--appendonly yes ", "*2\r\n:1\r\n:0", "*2\r\n:1\r\n:1"
	ours := func(f folder) running { return f.start(logs) }
	redis := func(f folder) running { return f.startRedis(logs + promptRedis) }
	for name, start := range map[string][2]func(folder) running{"ours": {ours, ours}, "from Redis": {redis, ours}, "to Redis": {ours, redis}} {
		parallel(t, name, func(t *testing.T) {
			primary, replica := start[0](p.newFolder(t)), start[1](p.newFolder(t))
			primary.Must("SET", "in the snapshot", "1")
			replica.follow(primary)
			primary.says(onBoth, "WAITAOF", "1", "1", "0")
			primary.underWrites(func() {
				primary.Must("INCR", "count")
				primary.says(onBoth, "WAITAOF", "1", "1", "0")
			})

			// A replica that has applied a write, and not synced it, counts only for WAIT.
			for _, change := range [][3]string{{"appendfsync", "no", "always"}, {"appendonly", "no", "yes"}} {
				replica.Must("CONFIG", "SET", change[0], change[1])
				primary.Must("INCR", "count")
				primary.says(":1", "WAIT", "1", "0")
				primary.says(onlyLocally, "WAITAOF", "1", "0", "0")
				primary.says(onlyLocally, "WAITAOF", "1", "1", "50")
				replica.Must("CONFIG", "SET", change[0], change[2])
				primary.Must("INCR", "count")
				primary.says(onBoth, "WAITAOF", "1", "1", "0")
			}
		})
	}
}

func (p program) stopsWaitingForLogsAsAReplica(t *testing.T) {
	server, other := p.start(t, "--appendonly yes --appendfsync no"), p.start(t, "")
	waiter := testkit.Connect(t, server.Addr)
	waiter.Must("SET", "key", "1")
	if err := waiter.Send("WAITAOF", "1", "0", "0"); err != nil {
		t.Fatal(err)
	}
	server.await("blocked_clients:1")
	server.follow(other)
	if reply, _ := waiter.Receive(); !strings.HasPrefix(reply.Text, "UNBLOCKED") {
		t.Errorf("got %q", reply.Wire)
	}
	server.says("-ERR WAITAOF cannot be used with replica instances.", "WAITAOF", "0", "0", "0")
	server.Must("REPLICAOF", "NO", "ONE")
	server.Must("CONFIG", "SET", "appendfsync", "everysec")
	server.Must("SET", "key", "2")
	server.says("*2\r\n:1\r\n:0", "WAITAOF", "1", "0", "0")
}
