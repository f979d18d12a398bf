package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/util/words"
)

// shownShards are the cluster's and, for a spare, an empty one of its own. Other spares are left out: clients have no use for them.
func shownShards(view *layout.View) []layout.Shard {
	if view.ShardOf(view.Self.Node) != nil {
		return view.Shards
	}
	return append(slices.Clip(view.Shards), layout.Shard{ID: view.Self.Node, Primary: view.Self})
}

func shownShardOf(view *layout.View, node string) *layout.Shard {
	shards := shownShards(view)
	if i := slices.IndexFunc(shards, func(s layout.Shard) bool { return slices.Contains(s.Members(), node) }); i >= 0 {
		return &shards[i]
	}
	return nil
}

// shownNode stands in for this node's record while there is none.
func shownNode(view *layout.View, id string) *layout.Node {
	return cmp.Or(view.Node(id), &layout.Node{ID: id})
}

func clusterMyID(c *call) error {
	c.Out.BulkString(c.Engine.View().Self.Node)
	return nil
}

func clusterMyShardID(c *call) error {
	view := c.Engine.View()
	c.Out.BulkString(shownShardOf(view, view.Self.Node).ID)
	return nil
}

func clusterInfo(c *call) error {
	view := c.Engine.View()
	var assigned, doubtful, nodes, size int
	for _, shard := range shownShards(view) {
		nodes += len(shard.Members())
		assigned += shard.Slots.Len()
		if !view.IsAlive(shard.Primary) {
			doubtful += shard.Slots.Len()
		}
		if !shard.Slots.IsEmpty() {
			size++
		}
	}
	state := "ok"
	if assigned < slot.Count || view.Term != nil && !view.Term.Lasts() {
		state = "fail"
	}
	var r report
	r.add("cluster_state", state)
	r.add("cluster_slots_assigned", assigned)
	r.add("cluster_slots_ok", assigned-doubtful)
	r.add("cluster_slots_pfail", doubtful)
	r.add("cluster_slots_fail", 0) // a primary without a lease may only be cut off from etcd
	r.add("cluster_known_nodes", nodes)
	r.add("cluster_size", size)
	r.add("cluster_current_epoch", view.Version)
	r.add("cluster_my_epoch", shownShardOf(view, view.Self.Node).Epoch)
	c.Out.Verbatim(r.String())
	return nil
}

func clusterNodes(c *call) error {
	view := c.Engine.View()
	var lines strings.Builder
	for _, shard := range shownShards(view) {
		for _, id := range shard.Members() {
			lines.WriteString(nodeLine(c, view, &shard, id) + "\n")
		}
	}
	c.Out.Verbatim(lines.String())
	return nil
}

func clusterReplicas(c *call) error {
	view, id := c.Engine.View(), string(c.Args[2])
	shard := shownShardOf(view, id)
	switch {
	case shard == nil:
		return errorf("ERR Unknown node %s", words.Quote(c.Args[2]))
	case shard.Primary.Node != id:
		return replyError("ERR The specified node is not a master")
	}
	c.Out.Array(len(shard.Replicas))
	for _, replica := range shard.Replicas {
		c.Out.BulkString(nodeLine(c, view, shard, replica))
	}
	return nil
}

// nodeLine gives the client port for the bus's too, since nodes talk there.
func nodeLine(c *call, view *layout.View, shard *layout.Shard, id string) string {
	at := c.Session.EndpointOf(shownNode(view, id))
	address := fmt.Sprintf("%s:%d@%[2]d", at.IP, at.ClientPort)
	if at.Hostname != "" {
		address += "," + at.Hostname
	}
	flags, primary, slots, failing := "slave", shard.Primary.Node, "", "fail"
	if id == shard.Primary.Node {
		flags, primary, slots, failing = "master", "-", shard.Slots.String(), "fail?"
	}
	heard, link := c.Tx.NowMillis(), "connected"
	if id == view.Self.Node {
		flags, heard = "myself,"+flags, 0
	} else if !view.IsUp(id) {
		flags, heard, link = flags+","+failing, 0, "disconnected"
	}
	return strings.TrimSpace(fmt.Sprintln(id, address, flags, primary, 0, heard, shard.Epoch, link, slots))
}

func clusterSlots(c *call) error {
	type ownedRange struct {
		slot.Range
		servers []layout.Process
	}
	view := c.Engine.View()
	var ranges []ownedRange
	for i := range view.Shards {
		shard := &view.Shards[i]
		servers := append([]layout.Process{shard.Primary}, view.Candidates(shard)...)
		for _, r := range shard.Slots.Ranges() {
			ranges = append(ranges, ownedRange{r, servers})
		}
	}
	slices.SortFunc(ranges, func(a, b ownedRange) int { return a.First - b.First })
	c.Out.Array(len(ranges))
	for _, r := range ranges {
		c.Out.Array(2 + len(r.servers))
		c.Out.Int(int64(r.First))
		c.Out.Int(int64(r.Last))
		for _, server := range r.servers {
			describeSlotServer(c, view.Node(server.Node))
		}
	}
	return nil
}

func describeSlotServer(c *call, node *layout.Node) {
	at := c.Session.EndpointOf(node)
	c.Out.Array(4)
	if at.Host == "" {
		c.Out.Null()
	} else {
		c.Out.BulkString(at.Host)
	}
	c.Out.Int(at.ClientPort)
	c.Out.BulkString(node.ID)
	var otherNames []string
	preferred := c.Settings().EndpointType
	if preferred != "ip" {
		otherNames = append(otherNames, "ip", at.IP)
	}
	if preferred != "hostname" && at.Hostname != "" {
		otherNames = append(otherNames, "hostname", at.Hostname)
	}
	c.Out.Map(len(otherNames) / 2)
	for _, word := range otherNames {
		c.Out.BulkString(word)
	}
}

func clusterShards(c *call) error {
	view := c.Engine.View()
	shards := shownShards(view)
	c.Out.Array(len(shards))
	for _, shard := range shards {
		c.Out.Map(2)
		c.Out.BulkString("slots")
		ranges := shard.Slots.Ranges()
		c.Out.Array(2 * len(ranges))
		for _, r := range ranges {
			c.Out.Int(int64(r.First))
			c.Out.Int(int64(r.Last))
		}
		c.Out.BulkString("nodes")
		c.Out.Array(len(shard.Members()))
		for _, id := range shard.Members() {
			describeShardNode(c, view, shownNode(view, id), id == shard.Primary.Node)
		}
	}
	return nil
}

func describeShardNode(c *call, view *layout.View, node *layout.Node, isPrimary bool) {
	at := c.Session.EndpointOf(node)
	role, health, offset := "replica", "online", int64(0)
	switch {
	case isPrimary:
		role = "master"
	case !view.IsUp(node.ID):
		health = "fail"
	case !view.IsCandidate(node):
		health = "loading"
	}
	if node.ID == view.Self.Node {
		offset = c.Engine.Node().Status().Offset
	}
	const always = 6
	c.Out.Map(always + int(oneIf(at.Port != 0)+oneIf(at.TLSPort != 0)+oneIf(at.Hostname != "")))
	textField(c, "id", node.ID)
	if at.Port != 0 {
		intField(c, "port", at.Port)
	}
	if at.TLSPort != 0 {
		intField(c, "tls-port", at.TLSPort)
	}
	textField(c, "ip", at.IP)
	textField(c, "endpoint", at.Host)
	if at.Hostname != "" {
		textField(c, "hostname", at.Hostname)
	}
	textField(c, "role", role)
	intField(c, "replication-offset", offset)
	textField(c, "health", health)
}
