package commands

import (
	"context"
	"math"

	"github.com/cellserver/cellserver/internal/slot"
)

func clusterCommands() []command {
	const connection = fast | anyTime
	rows := []command{
		{Name: "cluster|info", Arity: 2, Flags: anyTime, Run: clusterInfo, Summary: "Reports on the cluster."},
		{Name: "cluster|myid", Arity: 2, Flags: anyTime, Run: clusterMyID, Summary: "Returns this node's id."},
		{Name: "cluster|myshardid", Arity: 2, Flags: anyTime, Run: clusterMyShardID, Summary: "Returns the id of this node's shard."},
		{Name: "cluster|nodes", Arity: 2, Flags: anyTime, Run: clusterNodes, Summary: "Describes each node in a line."},
		{Name: "cluster|replicas", Arity: 3, Flags: admin | anyTime, Run: clusterReplicas,
			Syntax: "node-id", Summary: "Describes a primary's replicas as CLUSTER NODES does."},
		{Name: "cluster|slaves", Arity: 3, Flags: admin | anyTime, Run: clusterReplicas,
			Syntax: "node-id", Summary: "Is the older name of CLUSTER REPLICAS."},
		{Name: "cluster|shards", Arity: 2, Flags: anyTime, Run: clusterShards, Summary: "Lists the shards, with their slots and nodes."},
		{Name: "cluster|slots", Arity: 2, Flags: anyTime, Run: clusterSlots, Summary: "Lists the ranges of slots, with the nodes that serve them."},
		{Name: "cluster|keyslot", Arity: 3, Flags: anyTime, Run: clusterKeySlot, Syntax: "key", Summary: "Returns a key's slot."},
		{Name: "cluster|countkeysinslot", Arity: 3, Flags: stale | allShards, Run: countKeysInSlot,
			Syntax: "slot", Summary: "Counts this node's keys in a slot."},
		{Name: "cluster|getkeysinslot", Arity: 4, Flags: stale | allShards, Run: getKeysInSlot,
			Syntax: "slot count", Summary: "Lists up to so many of this node's keys in a slot."},
		{Name: "cluster|failover", Arity: -2, Flags: admin | stale | noAsyncLoading | endsBatch, Run: clusterFailover,
			Syntax: "[FORCE | TAKEOVER]", Summary: "Makes this replica its shard's primary, without losing a write. The options change nothing."},
		helpCommand("cluster", 0),
		{Name: "readonly", Arity: 1, Flags: connection, ACL: aclConnection, Run: readsReplica(true),
			Summary: "Has a replica answer this client's reads, instead of sending it to the primary."},
		{Name: "readwrite", Arity: 1, Flags: connection, ACL: aclConnection, Run: readsReplica(false), Summary: "Undoes READONLY."},
		{Name: "asking", Arity: 1, Flags: fast, ACL: aclConnection, Run: (*call).OK,
			Summary: "Has no effect, since slots move whole and no client is told ASK."},
	}
	for i := range rows {
		rows[i].Run = inCluster(rows[i].Run)
	}
	parent := command{Name: "cluster", Arity: -2, Summary: "Describes the cluster. Outside one, it answers the error by which clients recognise a single server."}
	return append([]command{parent}, rows...)
}

func inCluster(run func(*call) error) func(*call) error {
	return func(c *call) error {
		if !c.Settings().ClusterEnabled {
			return replyError("ERR This instance has cluster support disabled")
		}
		return run(c)
	}
}

// notInCluster refuses a command that needs a second database.
func notInCluster(c *call, name string) error {
	if c.Settings().ClusterEnabled {
		return errorf("ERR %s is not allowed in cluster mode", name)
	}
	return nil
}

// hasGivenRole is true of a node that its cluster has made a primary or a replica.
func hasGivenRole(c *call) bool { return c.Settings().UsesEtcd() && c.Engine.View().Mine != nil }

func serverMode(c *call) string {
	if c.Settings().ClusterEnabled {
		return "cluster"
	}
	return "standalone"
}

func readsReplica(reads bool) func(*call) error {
	return func(c *call) error {
		c.Session.Labels().ReadsReplica = reads
		return c.OK()
	}
}

func clusterKeySlot(c *call) error { return c.ReplyInt(int64(slot.Of(c.Args[2]))) }

func countKeysInSlot(c *call) error {
	n, err := parseInt(c.Args[2])
	switch {
	case err != nil:
		return err
	case n < 0 || n >= slot.Count:
		return replyError("ERR Invalid slot")
	}
	if foreign := c.Engine.View().Foreign(); foreign.Has(int(n)) {
		return c.ReplyInt(0)
	}
	return c.ReplyInt(int64(c.Tx.CountInSlot(int(n))))
}

func getKeysInSlot(c *call) error {
	n, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	most, err := parseInt(c.Args[3])
	switch {
	case err != nil:
		return err
	case n < 0 || n >= slot.Count || most < 0:
		return replyError("ERR Invalid slot or number of keys")
	}
	found := newBulkList(c)
	if foreign := c.Engine.View().Foreign(); most > 0 && !foreign.Has(int(n)) {
		c.Tx.KeysInSlot(int(n), func(name []byte) bool {
			found.add(name)
			return int64(found.count) < most
		})
	}
	found.finish()
	return nil
}

// ownKeys counts the keys of the database in use, less those that are arriving from another node or have left for one.
func ownKeys(c *call) int {
	count := c.Tx.Stats().Keys
	if view := c.Engine.View(); view != nil {
		for n := range view.Foreign().Slots {
			count -= c.Tx.CountInSlot(n)
		}
	}
	return count
}

func clusterFailover(c *call) error {
	member, view := c.Engine.Member(), c.Engine.View()
	switch options := c.Args[2:]; {
	case len(options) > 1:
		return errSubcommandArity(c)
	case len(options) == 1 && !is(options[0], "force") && !is(options[0], "takeover"):
		return errSyntax
	case member == nil || view.Mine == nil || view.Mine.Primary.Node == view.Self.Node:
		return replyError("ERR You should send CLUSTER FAILOVER to a replica")
	case c.Nested():
		return replyError("ERR CLUSTER FAILOVER cannot wait inside a transaction or a script")
	}
	c.Wait(math.MaxInt64, func(ctx context.Context) func(*call) error {
		if err := member.TakeOver(ctx); err != nil {
			return func(*call) error { return errorf("ERR CLUSTER FAILOVER has failed: %v", err) }
		}
		return (*call).OK
	})
	return nil
}
