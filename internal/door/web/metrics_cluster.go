package web

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cellserver/cellserver/internal/overview"
)

// addCluster labels nothing by node or shard, since every node would repeat those series.
func (s *series) addCluster(c *overview.Cluster) {
	if c.UsesEtcd {
		s.flag("cluster_lease_held", "Whether this node has its lease in etcd.", c.HasLease)
	}
	s.gauge("cluster_slots_served", "Slots that this node serves as their primary.", float64(c.ServedSlots), nil)
	s.gauge("cluster_shards", "Shards in the cluster.", float64(len(c.Shards)), nil)

	nodes := slices.Clone(c.Spares)
	for _, shard := range c.Shards {
		nodes = append(nodes, shard.Primary)
		nodes = append(nodes, shard.Replicas...)
		if shard.Primary.Self {
			s.gauge("cluster_synced_replicas", "Replicas that could take this primary's place.", countInState(shard.Replicas, "synced"), nil)
		}
	}
	const byLease = "Nodes in the cluster. Those that are down have no lease in etcd."
	down := countInState(nodes, "down")
	s.gauge("cluster_nodes", byLease, float64(len(nodes))-down, prometheus.Labels{"state": "up"})
	s.gauge("cluster_nodes", byLease, down, prometheus.Labels{"state": "down"})

	var move overview.Move
	if c.Move != nil {
		move = *c.Move
	}
	s.gauge("cluster_slots_moving", "Slots in the move between two shards that is in progress.", float64(move.Slots), nil)
	s.gauge("cluster_move_failures", "Failed attempts at the move that is in progress.", float64(move.Failures), nil)
}

func countInState(nodes []overview.Node, state string) (count float64) {
	for _, node := range nodes {
		count += oneIf(node.State == state)
	}
	return count
}
