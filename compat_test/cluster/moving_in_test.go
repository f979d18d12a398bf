package cluster_test

import (
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// These follow the steps in docs/cluster.md.

func (p program) growsOutOfOneServer(t *testing.T) {
	c := testkit.NewCluster(t, string(p))
	server := c.AddNode("--cluster-etcd", "")
	held := fill(t, newRouter(t, server.Addr), allSamples())
	check(t, server.Stop())
	server.Args = append(server.Args, "--cluster-etcd", c.Etcd.URL)
	server.Start()
	for range 3 {
		c.AddNode()
	}
	testkit.ExpectParts(t, c.Resize(2), "around the keys on 1 of the nodes")
	held.expectAt(t, newRouter(t, server.Addr))
	expectKeys(t, c, held.keys())

	// A node that brings keys later is left alone.
	late := c.AddNode("--cluster-etcd", "")
	testkit.Connect(t, late.Addr).Must("SET", "mine", "1")
	check(t, late.Stop())
	late.Args = append(late.Args, "--cluster-etcd", c.Etcd.URL)
	late.Start()
	testkit.ExpectParts(t, c.Resize(2), late.Addr+" is not used")
	expect(t, testkit.Connect(t, late.Addr), "DBSIZE", ":1")
}

func (p program) takesOverFromRedisCluster(t *testing.T) {
	low, lowConn := runRedisNode(t, "0", "4999")
	high, highConn := runRedisNode(t, "5000", "16383")
	_, port, _ := strings.Cut(high.Addr, ":")
	lowConn.Must("CLUSTER", "MEET", "127.0.0.1", port, highConn.Must("CONFIG", "GET", "cluster-port").Items[1].Text)
	c := testkit.NewCluster(t, string(p))
	var followers []testkit.Conn
	for _, master := range []*testkit.Process{high, low, low} {
		conn := testkit.Connect(t, c.AddNode().Addr)
		conn.Must(append([]string{"REPLICAOF"}, strings.Split(master.Addr, ":")...)...)
		followers = append(followers, conn)
	}
	awaitOK(t, lowConn)
	awaitOK(t, highConn)
	held := fill(t, newRouter(t, low.Addr), redisSamples())
	expectRefusal(t, c, "REPLICAOF NO ONE", "resize", "--shards", "3")

	for master, replicas := range map[testkit.Conn]string{lowConn: "2", highConn: "1"} {
		master.Must("CLIENT", "PAUSE", "60000", "WRITE")
		expect(t, master, "WAIT "+replicas+" 0", ":"+replicas)
	}
	for _, follower := range followers {
		follower.Must("REPLICAOF", "NO", "ONE")
	}
	expectRefusal(t, c, "both hold keys in slot", "resize", "--shards", "3")
	followers[2].Must("FLUSHALL")
	c.Resize(3)
	held.expectAt(t, newRouter(t, c.Nodes[0].Addr))
	expectKeys(t, c, held.keys())
}
