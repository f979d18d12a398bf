package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const oncePerDay = "CL.TAKE limiter BUCKET 1 86400000"

// spend uses the limiter up, and waits until the replica knows.
func spend(t *testing.T, primary *testkit.Node) testkit.Conn {
	t.Helper()
	conn := testkit.Connect(t, primary.Addr)
	expect(t, conn, oncePerDay, "*7 :0")
	expect(t, conn, "WAIT 1 0", ":1")
	return conn
}

func awaitRefusal(t *testing.T, primary *testkit.Node) {
	t.Helper()
	conn := testkit.Connect(t, primary.Addr)
	await(t, conn, "EXISTS limiter", ":")
	expect(t, conn, oncePerDay, "*7 :1")
}

// emptyFolder leaves the node's id, or not.
func emptyFolder(t *testing.T, n *testkit.Node, keepID bool) {
	entries, err := os.ReadDir(n.Dir)
	check(t, err)
	for _, entry := range entries {
		if !keepID || !strings.HasSuffix(entry.Name(), "node-id") {
			check(t, os.RemoveAll(filepath.Join(n.Dir, entry.Name())))
		}
	}
}

func (p program) replacesAKilledPrimary(t *testing.T) {
	c, g := p.runGateways(t, 2)
	first, replicas := c.Shard(1, 1)
	second := replicas[0]
	g.chargeAt(first)
	spend(t, first)

	// Each comes back at once, and empty: as itself, and as a new node at its address.
	first.Kill()
	emptyFolder(t, first, true)
	first.Start()
	g.chargeAt(second) // which waits for the failover
	awaitRefusal(t, second)
	c.Shard(1, 1)
	g.chargeAt(first, second)
	second.Kill()
	emptyFolder(t, second, false)
	second.Start()
	awaitRefusal(t, first)
	if _, replicas := c.Shard(1, 1); replicas[0] != second || len(c.Status()) != 2 {
		t.Errorf("the new node has not taken the old one's place:\n%s", c.Must("status"))
	}
}

func (p program) handsOverWithoutLoss(t *testing.T) {
	c, g := p.runGateways(t, 3)
	l, stopCharging := startLoad(t, c.Nodes[0].Addr), g.keepCharging()
	for range 3 {
		old, replicas := c.Shard(1, 2)
		waiter, successor := testkit.Connect(t, old.Addr), testkit.Connect(t, replicas[0].Addr)
		check(t, waiter.Send("BLPOP", "a", "0"))
		successor.Must("CLUSTER", "FAILOVER")
		expect(t, successor, "ROLE", "*3 $6 master")
		receive(t, waiter, "-MOVED 15495 "+replicas[0].Addr)
		l.awaitRounds(t)
	}
	l.stop()
	stopCharging()

	primary, replicas := c.Shard(1, 2)
	conn := testkit.Connect(t, primary.Addr)
	check(t, primary.Signal(os.Interrupt))
	var acknowledged testkit.Reply
	for reply := conn.Ask("INCR", "a"); ; reply = conn.Ask("INCR", "a") {
		if reply.IsError() {
			testkit.ExpectParts(t, reply.Text, "MOVED")
			break
		}
		acknowledged = reply
	}
	check(t, primary.Wait())
	if count := newRouter(t, replicas[0].Addr).must(t, "INCR", "a").Int; count != acknowledged.Int+1 {
		t.Errorf("%d came after %d", count, acknowledged.Int)
	}
}

func (p program) stopsBesideABusyScript(t *testing.T) {
	c := p.run(t, 2, 1, "--busy-reply-threshold", "10")
	primary, replicas := c.Shard(1, 1)
	conn := spend(t, primary)
	check(t, conn.Send("EVAL", "redis.call('del', KEYS[1]) while true do end", "1", "limiter"))
	await(t, testkit.Connect(t, primary.Addr), "PING", "-BUSY")
	check(t, primary.Stop())
	awaitRefusal(t, replicas[0])
}

// The first node reaches etcd and its replica only through proxies.
func (p program) fencesAPrimaryThatIsCutOff(t *testing.T) {
	c := testkit.NewCluster(t, string(p))
	toEtcd := testkit.NewProxy(t, c.Etcd.Addr)
	first := c.AddNode("--cluster-etcd", "http://"+toEtcd.Addr)
	c.Resize(1)
	second := c.AddNode()
	toSecond := testkit.NewProxy(t, second.Addr)
	_, port, _ := strings.Cut(toSecond.Addr, ":")
	standby := testkit.Connect(t, second.Addr)
	standby.Must("CONFIG", "SET", "cluster-announce-port", port)
	c.Resize(1)
	conn := spend(t, first)

	// Without etcd alone, its replica's confirmations keep it the primary.
	toEtcd.Stall(true)
	awaitStatus(t, c, "cut off from etcd")
	expect(t, conn, "SET a 1", "+OK")
	expect(t, standby, "SET a 2", "-MOVED")

	toSecond.Stall(true)
	await(t, standby, "SET a 2", "+OK")
	expect(t, conn, "SET a 3", "-CLUSTERDOWN")
	expect(t, conn, "GET a", "-CLUSTERDOWN")
	expect(t, standby, oncePerDay, "*7 :1")

	toEtcd.Stall(false)
	toSecond.Stall(false)
	await(t, conn, "GET a", "-MOVED 15495 "+toSecond.Addr)
	conn.Must("READONLY")
	await(t, conn, "GET a", "$1 2")
}

func (p program) decidesWithoutEtcd(t *testing.T) {
	c := p.run(t, 3, 2)
	first, replicas := c.Shard(1, 1)
	second, _ := c.Shard(2, 0)
	l := startLoad(t, first.Addr)
	c.Etcd.Kill()
	// The primary asks twice a second, so after this many its lease is long over.
	const confirmations = 8
	replica := testkit.Connect(t, replicas[0].Addr)
	replica.Must("CONFIG", "RESETSTAT")
	awaitCalls(t, replica, "cl.peer|ask", confirmations)
	l.awaitRounds(t)
	l.stop()

	// A replica that does not confirm might have been promoted.
	replicas[0].Kill()
	conn := testkit.Connect(t, first.Addr)
	await(t, conn, "SET b 1", "-CLUSTERDOWN")
	expect(t, testkit.Connect(t, second.Addr), "SET a 1", "+OK")
	c.Etcd.Start()
	await(t, conn, "SET b 1", "+OK")
}

func (p program) isRebuiltAfterEtcdIsLost(t *testing.T) {
	c := p.run(t, 2, 2)
	held := fill(t, newRouter(t, c.Nodes[0].Addr), allSamples())
	c.Etcd.Kill()
	check(t, os.RemoveAll(c.Etcd.Dir))
	c.Etcd.Start()
	for _, n := range c.Nodes {
		awaitText(t, n.Output, "etcd has lost this cluster")
	}
	held.expectAt(t, newRouter(t, c.Nodes[0].Addr))
	for _, n := range c.Nodes {
		check(t, n.Stop())
		n.Start()
	}
	testkit.ExpectParts(t, c.Resize(2), "around the keys on 2 of the nodes")
	held.expectAt(t, newRouter(t, c.Nodes[0].Addr))
}

func (p program) restartsWhole(t *testing.T) {
	c := p.run(t, 4, 1)
	held := fill(t, newRouter(t, c.Nodes[0].Addr), allSamples())
	c.Resize(2)
	emptied, _ := c.Shard(2, 1)
	c.Etcd.Kill()
	for _, n := range c.Nodes {
		n.Kill()
	}
	emptyFolder(t, emptied, true)
	for _, n := range c.Nodes {
		n.Start()
	}
	c.Etcd.Start()
	for _, n := range c.Nodes {
		conn := testkit.Connect(t, n.Addr)
		testkit.Eventually(t, func() error { return isSettled(conn) })
	}
	c.Shard(1, 1)
	if primary, _ := c.Shard(2, 1); primary == emptied {
		t.Error("the node that came back empty is a primary")
	}
	held.expectAt(t, newRouter(t, c.Nodes[0].Addr))
	expectKeys(t, c, held.keys())
}

// isSettled is nil once a node that has restarted is a primary, or follows one.
func isSettled(conn testkit.Conn) error {
	info, err := conn.Info("replication")
	if err == nil && info["master_link_status"] != "up" && info["connected_slaves"] == "0" {
		err = fmt.Errorf("it is alone: %v", info)
	}
	return err
}

func awaitCalls(t *testing.T, conn testkit.Conn, command string, least int) {
	t.Helper()
	testkit.Eventually(t, func() error {
		info, err := conn.Info("commandstats")
		var calls int
		if _, _ = fmt.Sscanf(info["cmdstat_"+command], "calls=%d", &calls); err == nil && calls < least {
			err = fmt.Errorf("%s has been called %d times", command, calls)
		}
		return err
	})
}
