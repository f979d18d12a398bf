package cluster_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// runRedisNode starts a Redis in cluster mode with some slots.
func runRedisNode(t *testing.T, first, last string, flags ...string) (*testkit.Process, testkit.Conn) {
	node := testkit.RunRedis(t, append([]string{"--cluster-enabled", "yes", "--cluster-port", testkit.LastingPort(t),
		"--cluster-announce-ip", "127.0.0.1", "--repl-diskless-sync-delay", "0"}, flags...)...)
	conn := testkit.Connect(t, node.Addr)
	conn.Must("CLUSTER", "ADDSLOTSRANGE", first, last)
	return node, conn
}

func awaitOK(t *testing.T, conn testkit.Conn) {
	t.Helper()
	awaitText(t, func() string { return conn.Must("CLUSTER", "INFO").Text }, "cluster_state:ok")
}

// The requests are split at |, since some hold spaces.
const singleNodeRequests = `CLUSTER|SLOTS
CLUSTER|SHARDS
CLUSTER|NODES
CLUSTER|MYID
CLUSTER|MYSHARDID
CLUSTER|KEYSLOT|x{user}y
MSET|{a}1|1|{a}2|2
MSET|a|1|b|2
DEL|a|b
CLUSTER|COUNTKEYSINSLOT|15495
CLUSTER|COUNTKEYSINSLOT|0
CLUSTER|COUNTKEYSINSLOT|16384
CLUSTER|COUNTKEYSINSLOT|x
DEL|{a}2
CLUSTER|GETKEYSINSLOT|15495|9
CLUSTER|GETKEYSINSLOT|15495|0
CLUSTER|GETKEYSINSLOT|15495|-1
CLUSTER|GETKEYSINSLOT|-1|1
CLUSTER|GETKEYSINSLOT|1|x
CLUSTER|FAILOVER
CLUSTER|FAILOVER|x
CLUSTER|FAILOVER|FORCE|x
CLUSTER|REPLICAS|x
INFO|cluster
CONFIG|GET|databases
CONFIG|GET|cluster-enabled
DBSIZE
RANDOMKEY
SELECT|0
SELECT|1
SELECT|-1
SELECT|x
SWAPDB|0|0
MOVE|a|0
COPY|{a}1|{a}3|DB|1
COPY|{a}1|{a}3|DB|0
RENAME|{a}1|b
ASKING
READONLY
READWRITE
RPUSH|list|1
SORT|list|BY|w*
SORT|list|BY|{list}w*
SORT|list|BY|{other}w*
SORT|list|BY|{*}
SORT|list|BY|nosort
SORT|list|GET|#
SORT|list|GET|w*
SORT|list|GET|{list}*->f
SORT|list|STORE|other
BLPOP|a|b|1
ZUNIONSTORE|{z}|2|{z}1|y
SPUBLISH|a|x
SSUBSCRIBE|a|b
WATCH|a|b
MULTI
GET|a
GET|b
EXEC
EXEC
MULTI
MGET|a|b
EXEC
EVAL|return 1|2|a|b
EVAL|redis.call('get','a') return redis.call('get','b')|0
EVAL|return redis.call('mget','a','b')|0
EVAL|#!lua~return redis.call('get','b')|1|a
EVAL|#!lua~redis.call('get','a') return redis.call('get','b')|0
EVAL|#!lua~redis.pcall('get','b') return redis.call('get','a')|1|a
EVAL|#!lua flags=allow-cross-slot-keys~return redis.call('get','b')|1|a
EVAL|#!lua flags=no-cluster~return 1|0
CONFIG|SET|cluster-announce-hostname|cell.example|cluster-announce-port|7000
CLUSTER|SLOTS
CLUSTER|SHARDS
CLUSTER|NODES
CONFIG|SET|cluster-preferred-endpoint-type|hostname
CLUSTER|SLOTS
CLUSTER|SHARDS
CONFIG|SET|cluster-preferred-endpoint-type|unknown-endpoint
CLUSTER|SLOTS
CLUSTER|SHARDS`

func TestOneNodeAnswersAsRedisDoes(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"2", "3"} {
		t.Run("RESP"+protocol, func(t *testing.T) {
			t.Parallel()
			node, redis := runRedisNode(t, "0", "16383")
			redis.Must("CLUSTER", "BUMPEPOCH")
			awaitOK(t, redis)
			srv := celltest.Run(t, "--cluster-single", "yes")
			ours := testkit.Connect(t, srv.Addr())
			awaitOK(t, ours)
			if got, want := ours.Must("HELLO", protocol).Map()["mode"].Text, redis.Must("HELLO", protocol).Map()["mode"].Text; got != want {
				t.Errorf("the mode is %q, and Redis's %q", got, want)
			}
			for line := range strings.SplitSeq(singleNodeRequests, "\n") {
				args := strings.Split(strings.ReplaceAll(line, "~", "\n"), "|")
				if got, want := anonymous(ours.Ask(args...), srv.Addr()), anonymous(redis.Ask(args...), node.Addr); got != want {
					t.Errorf("%s\n  Redis %q\n  ours  %q", line, want, got)
				}
			}
		})
	}
}

// anonymous leaves out what differs between any two nodes: ids, ports, and the length of a text that has them.
func anonymous(reply testkit.Reply, addr string) string {
	_, port, _ := strings.Cut(addr, ":")
	text := reply.Wire
	if strings.Contains(reply.Text, "myself") {
		text = string(reply.Kind) + reply.Text
	}
	return regexp.MustCompile(`[0-9a-f]{40}|@\d+|\b`+port+`\b`).ReplaceAllString(text, "_")
}

func TestOneNodeNeedsNoSetUp(t *testing.T) {
	srv := celltest.Run(t, "--cluster-single", "yes")
	conn := testkit.Connect(t, srv.Addr())
	testkit.ExpectParts(t, conn.Must("CLUSTER", "NODES").Text, srv.Addr()+"@", "myself,master", "connected 0-16383")
	testkit.ExpectParts(t, conn.Must("INFO").Text, "redis_mode:cluster", "cluster_enabled:1")
	expect(t, conn, "CL.TAKE user BUCKET 5 1000", "*7 :0 :5 :4")
	expect(t, conn, "CL.LIMIT 2 a b FIXED 1 1000 FIXED 1 1000", "-CROSSSLOT")
	expect(t, conn, "CL.LIMIT 2 {u}a {u}b FIXED 1 1000 FIXED 1 1000", "*7 :0")
}

func (p program) waitsForEtcdAndShards(t *testing.T) {
	c := testkit.NewCluster(t, string(p))
	c.Etcd.Kill()
	node := c.AddNode()
	conn := testkit.Connect(t, node.Addr)
	awaitText(t, node.Output, "cannot keep a lease in etcd")
	expect(t, conn, "CL.THROTTLE a 1 1 1", "-CLUSTERDOWN Hash slot not served")
	expect(t, conn, "CLUSTER SLOTS", "*0")
	testkit.ExpectParts(t, conn.Must("CLUSTER", "INFO").Text, "cluster_state:fail")
	testkit.ExpectParts(t, conn.Must("CLUSTER", "NODES").Text, conn.Must("CLUSTER", "MYID").Text+" "+node.Addr)

	c.Etcd.Start()
	awaitStatus(t, c, "There are no shards yet")
	expect(t, conn, "GET a", "-CLUSTERDOWN")
	other := c.AddNode("--cluster-name", "other")
	c.Resize(1)
	await(t, conn, "SET a 1", "+OK")
	expect(t, testkit.Connect(t, other.Addr), "GET a", "-CLUSTERDOWN")
}

// The replies are those of Redis 8.8, but for SPUBLISH on a replica. With two shards, b is in the first, and a in the second.
func (p program) routesAsRedisDoes(t *testing.T) {
	c := p.run(t, 4, 2)
	first, replicas := c.Shard(1, 1)
	second, _ := c.Shard(2, 1)
	primary, replica := testkit.Connect(t, first.Addr), testkit.Connect(t, replicas[0].Addr)
	toFirst, toSecond := "-MOVED 3300 "+first.Addr, "-MOVED 15495 "+second.Addr
	for _, step := range []struct {
		conn          testkit.Conn
		request, want string
	}{
		{primary, "SET b 1", "+OK"},
		{primary, "WAIT 1 0", ":1"},
		{primary, "GET a", toSecond},
		{primary, "WATCH a", toSecond},
		{primary, "SSUBSCRIBE a", toSecond},
		{primary, "SPUBLISH a x", toSecond},
		{primary, "SUNSUBSCRIBE a", "*3 $12 sunsubscribe"},
		{primary, "EVAL return(redis.call('get','a')) 0", "-ERR Script attempted to access a non local key"},
		{primary, "MULTI", "+OK"},
		{primary, "GET a", toSecond},
		{primary, "EXEC", "-EXECABORT"},
		{primary, "REPLICAOF NO ONE", "-ERR REPLICAOF not allowed in cluster mode."},
		{primary, "FAILOVER", "-ERR FAILOVER not allowed in cluster mode."},
		{primary, "CLUSTER FAILOVER", "-ERR You should send CLUSTER FAILOVER to a replica"},
		{primary, "CONFIG SET maxmemory 1", "+OK"},
		{primary, "SET a 1", toSecond},
		{primary, "CONFIG SET maxmemory 0", "+OK"},
		{replica, "GET b", toFirst},
		{replica, "SPUBLISH b x", toFirst},
		{replica, "READONLY", "+OK"},
		{replica, "GET b", "$1 1"},
		{replica, "GET a", toSecond},
		{replica, "SET b 2", toFirst},
		{replica, "CL.TAKE b FIXED 1 1000", toFirst},
		{replica, "EVAL return(1) 1 b", ":1"},
		{replica, "FLUSHALL", "-READONLY"},
		{replica, "PSYNC ? -1 FAILOVER", "-ERR PSYNC FAILOVER is not allowed"},
		{replica, "READWRITE", "+OK"},
		{replica, "GET b", toFirst},
	} {
		expect(t, step.conn, step.request, step.want)
	}
	testkit.ExpectParts(t, primary.Must("CLUSTER", "REPLICAS", primary.Must("CLUSTER", "MYID").Text).Wire, replicas[0].Addr+"@")
	expectToolsAgree(t, c)
}

func redisCLI(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), testkit.NeedProgram(t, "redis-cli"), args...).CombinedOutput()
	if err != nil {
		t.Errorf("redis-cli %s: %v\n%s", args, err, output)
	}
	return string(output)
}

func expectToolsAgree(t *testing.T, c *testkit.Cluster) {
	t.Helper()
	for _, addr := range c.Addrs() {
		_, port, _ := strings.Cut(addr, ":")
		testkit.ExpectParts(t, redisCLI(t, "-c", "-p", port, "EXISTS", "absent"), "0")
	}
	testkit.ExpectParts(t, redisCLI(t, "--cluster", "check", c.Nodes[0].Addr), "All nodes agree about slots", "All 16384 slots covered")
	testkit.ExpectParts(t, redisCLI(t, "--cluster", "info", c.Nodes[0].Addr), "masters")
	testkit.ExpectParts(t, redisCLI(t, "--cluster", "call", c.Nodes[0].Addr, "ECHO", "here"), c.Nodes[1].Addr+": here")
}
