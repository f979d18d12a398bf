package engine

import (
	"slices"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/limit/top"
	"github.com/cellserver/cellserver/internal/overview"
)

// overviewCluster is nil outside a cluster. A view never changes, so it needs no gate.
func (e *Engine) overviewCluster() *overview.Cluster {
	view := e.View()
	if view == nil {
		return nil
	}
	c := &overview.Cluster{
		UsesEtcd: e.host.Settings.Load().UsesEtcd(),
		Fenced:   view.Term != nil && !view.Term.Lasts(), HandingOver: view.HandingOver,
		Move: describeMove(view.Layout),
	}
	if member := e.Member(); member != nil {
		health := member.Health()
		c.HasLease, c.EtcdFailure = health.HasLease, failureText(health.Trouble)
	}
	if view.Term != nil && !c.Fenced && !e.node.Following() {
		c.ServedSlots = countServedSlots(view)
	}
	describeNodes(c, view)
	return c
}

// countServedSlots includes those whose requests only wait for a moment.
func countServedSlots(view *layout.View) int {
	if view.Overdue {
		return view.Mine.Slots.Without(view.Held).Len()
	}
	return view.Mine.Slots.Len()
}

func describeNodes(c *overview.Cluster, view *layout.View) {
	for _, row := range view.Roster() {
		node := overview.Node{ID: row.ID, State: string(row.Condition), Self: row.Process() == view.Self}
		if c.UsesEtcd { // or else no address is recorded
			node.Address = row.Name()
		}
		if node.Self {
			c.Role = string(row.Role)
		}
		switch row.Role {
		case layout.Primary:
			c.Shards = append(c.Shards, overview.Shard{Slots: row.Slots.Len(), Ranges: row.Slots.String(), Primary: node})
		case layout.Replica:
			shard := &c.Shards[row.Shard-1]
			shard.Replicas = append(shard.Replicas, node)
		case layout.Spare:
			c.Spares = append(c.Spares, node)
		}
	}
}

func describeMove(l *layout.Layout) *overview.Move {
	move := &l.Move
	if !move.IsSet() {
		return nil
	}
	number := func(id string) int {
		return 1 + slices.IndexFunc(l.Shards, func(s layout.Shard) bool { return s.ID == id })
	}
	start, cut := top.Shorten([]byte(move.Failure))
	return &overview.Move{
		From: number(move.From), To: number(move.To), Slots: move.Slots.Len(),
		Failure: overview.KeyText(string(start), cut), Failures: move.Failures,
	}
}
