package cluster_test

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func (p program) resizesUnderLoad(t *testing.T) {
	c, g := p.runGateways(t, 2)
	r := newRouter(t, c.Nodes[0].Addr)
	held := fill(t, r, allSamples())
	primary, _ := c.Shard(1, 1)
	conn := testkit.Connect(t, primary.Addr)
	conn.Must("FUNCTION", "LOAD", "#!lua name=library\nredis.register_function('seven', function() return 7 end)")
	sha := conn.Must("SCRIPT", "LOAD", "return 8").Text

	l := startLoad(t, primary.Addr)
	for range 3 {
		g.addNode()
	}
	stopCharging := g.keepCharging()
	testkit.ExpectParts(t, c.Resize(3), "adding a shard", "moving 2048 slots", "Every slot is served.")
	l.awaitRounds(t)
	held.expectAt(t, r)
	expectToolsAgree(t, c)
	for _, key := range []string{"a", "b", "c"} {
		for _, request := range [][]string{{"FCALL", "seven", "1", key}, {"EVALSHA", sha, "1", key}} {
			_, err := r.send(key, request)
			check(t, err)
		}
	}

	testkit.ExpectParts(t, c.Resize(2), "dissolving the shard")
	l.awaitRounds(t)
	l.stop()
	stopCharging()
	held.expectAt(t, r)
	const loadKeys = 2 * 24 * 5
	expectKeys(t, c, held.keys()+loadKeys+gatewayKeys)
	c.Shard(1, 2)
	c.Shard(2, 1)
}

func receive(t *testing.T, conn testkit.Conn, want string) {
	t.Helper()
	reply, err := conn.Receive()
	if got := strings.ReplaceAll(reply.Wire, "\r\n", " "); err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func (p program) movesListenersOn(t *testing.T) {
	c := p.run(t, 4, 1)
	first, _ := c.Shard(1, 3)
	connect := func(requests ...string) testkit.Conn {
		conn := testkit.Connect(t, first.Addr)
		for _, request := range requests {
			conn.Must(strings.Fields(request)...)
		}
		return conn
	}
	operator, leaving, staying := connect("SET {a}cached 1"), connect(), connect()
	check(t, leaving.Send("BLPOP", "a", "0"))
	check(t, staying.Send("BLPOP", "b", "0"))
	sharded, caching := connect("SSUBSCRIBE a", "SSUBSCRIBE b"), connect("HELLO 3", "CLIENT TRACKING ON", "GET {a}cached")
	awaitText(t, func() string { return operator.Must("CLIENT", "LIST").Text }, "cmd=blpop")
	var subscribers []testkit.Conn
	for _, addr := range c.Addrs() {
		conn := testkit.Connect(t, addr)
		conn.Must("CONFIG", "SET", "notify-keyspace-events", "KEA")
		conn.Must("PSUBSCRIBE", "*")
		subscribers = append(subscribers, conn)
	}

	c.Resize(2)
	second, _ := c.Shard(2, 1)
	receive(t, leaving, "-MOVED 15495 "+second.Addr)
	receive(t, sharded, "*3 $12 sunsubscribe $1 a :1")
	receive(t, caching, ">2 $10 invalidate")
	// Each message comes once, and the move has caused no event.
	for i, addr := range c.Addrs() {
		testkit.Connect(t, addr).Must("PUBLISH", "news", strconv.Itoa(i))
		for _, subscriber := range subscribers {
			receive(t, subscriber, fmt.Sprintf("*4 $8 pmessage $1 * $4 news $1 %d", i))
		}
	}
	operator.Must("SPUBLISH", "b", "x")
	receive(t, sharded, "*3 $8 smessage $1 b $1 x")
	operator.Must("RPUSH", "b", "x")
	receive(t, staying, "*2 $1 b $1 x")
}

// beginResize returns once the command has asked for a move, and kills it.
func beginResize(t *testing.T, c *testkit.Cluster, shards int) {
	cmd := c.Command(t.Context(), "resize", "--shards", strconv.Itoa(shards))
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "moving") {
			break
		}
	}
	check(t, cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
}

// A pause of the receiving primary's writes keeps each move from ending, while the command and then one side crash.
func (p program) takesAMoveUpAgain(t *testing.T) {
	c := p.run(t, 2, 2)
	held := fill(t, newRouter(t, c.Nodes[0].Addr), allSamples())
	first, _ := c.Shard(1, 0)
	second, _ := c.Shard(2, 0)
	for _, victim := range []*testkit.Node{second, first} {
		receiver := testkit.Connect(t, first.Addr)
		receiver.Must("CLIENT", "PAUSE", "60000", "WRITE")
		beginResize(t, c, 1)
		awaitStatus(t, c, "slots are moving")
		victim.Kill()
		victim.Start()
		if victim != first {
			receiver.Must("CLIENT", "UNPAUSE")
		}
		awaitText(t, victim.Output, "now the primary of a shard")
		awaitText(t, func() string { return strconv.FormatBool(strings.Contains(c.Must("status"), "moving")) }, "false")
		held.expectAt(t, newRouter(t, first.Addr))
	}
	c.Resize(1)
	held.expectAt(t, newRouter(t, first.Addr))
	expectKeys(t, c, held.keys())
}

func (p program) leavesSlotsThatDoNotFit(t *testing.T) {
	c := p.run(t, 1, 1)
	r := newRouter(t, c.Nodes[0].Addr)
	held := fill(t, r, allSamples())
	small := testkit.Connect(t, c.AddNode("--maxmemory", "1kb", "--maxmemory-policy", "allkeys-lru").Addr)
	expectRefusal(t, c, "stay where they are: OOM", "resize", "--shards", "2")
	held.expectAt(t, r)
	expect(t, small, "DBSIZE", ":0")

	small.Must("CONFIG", "SET", "maxmemory", "0")
	c.Resize(2)
	held.expectAt(t, r)
	expectKeys(t, c, held.keys())
}

func (p program) drainsAndRemoves(t *testing.T) {
	c := p.run(t, 3, 2)
	first, replicas := c.Shard(1, 1)
	second, _ := c.Shard(2, 0)
	held := fill(t, newRouter(t, first.Addr), allSamples())
	l := startLoad(t, replicas[0].Addr)

	testkit.ExpectParts(t, c.Must("drain", "--node", first.Addr), "handing over to "+replicas[0].Addr, "drained")
	l.awaitRounds(t)
	testkit.ExpectParts(t, c.Must("remove", "--node", second.Addr), "its slots go to the other shards", "removing "+second.Addr)
	l.awaitRounds(t)
	l.stop()
	check(t, first.Stop())
	check(t, second.Stop())
	c.Must("remove", "--node", c.Status()[1].ID)
	if left := c.Status(); len(left) != 1 || left[0].Node != replicas[0] {
		t.Errorf("%v are left", left)
	}
	held.expectAt(t, newRouter(t, replicas[0].Addr))
	expectRefusal(t, c, "no node has the address", "drain", "--node", first.Addr)
}

func (p program) saysWhyAReplicaDoesNotSync(t *testing.T) {
	c := p.run(t, 1, 1, "--requirepass", "right", "--cluster-lease", "1")
	c.AddNode("--requirepass", "wrong")
	c.AddNode("--cluster-announce-port", testkit.LastingPort(t))
	expectRefusal(t, c, "still waiting for", "resize", "--shards", "1", "--timeout", "1s")
	awaitStatus(t, c, "WRONGPASS")
	awaitStatus(t, c, "cannot reach the replica")
	c.Shard(1, 0)
}

func (p program) givesUpKeysOnlyByForce(t *testing.T) {
	c := p.run(t, 2, 2)
	first, _ := c.Shard(1, 0)
	second, _ := c.Shard(2, 0)
	conn := testkit.Connect(t, first.Addr)
	conn.Must("SET", "b", "1")
	second.Kill()
	awaitStatus(t, c, "8192 slots have a primary that is down")
	expect(t, conn, "GET b", "$1 1")
	expectRefusal(t, c, "remove it with --force", "remove", "--node", second.Addr)
	c.Must("remove", "--node", second.Addr, "--force")
	await(t, conn, "SET a 1", "+OK")
	expect(t, conn, "GET b", "$1 1")
}
