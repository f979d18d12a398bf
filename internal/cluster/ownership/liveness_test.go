package ownership_test

import (
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/plan"
	"github.com/cellserver/cellserver/internal/slot"
)

// recovery allows for a late message, a silent watch, a move's patience and a restarted primary's grace, one after the other.
const recovery = 45 * time.Second

// isAtRest is true when every node runs and has its part, every slot is served, and nothing is changing or held.
func (w *world) isAtRest() bool {
	s := w.etcd.state
	if s.Move.IsSet() && !s.Move.IsGivenUp() {
		return false
	}
	for _, m := range w.machines {
		p := m.process
		if p.dead || p.leaving || p.paused || p.view.Version != s.Version {
			return false
		}
	}
	for i := range s.Shards {
		shard := &s.Shards[i]
		isUnsynced := func(id string) bool { return w.machineOf(id) != nil && !s.IsCandidate(s.Node(id)) }
		if shard.Handover.To != "" || !s.IsAlive(shard.Primary) || slices.ContainsFunc(shard.Replicas, isUnsynced) {
			return false
		}
	}
	return w.servesAll() && !slices.ContainsFunc(w.machines, func(m *machine) bool { return !m.process.view.Held.IsEmpty() })
}

func (w *world) comeToRest() { w.within(recovery, "the cluster comes to rest", w.isAtRest) }

// endFaults leaves only the messages that are on their way.
func (w *world) endFaults() {
	w.stalls, w.network.mishaps = 0, 0
	clear(w.network.obstacles)
	w.killCommands()
}

// removeLostNodes is what an operator has to do about data folders that are gone.
func (w *world) removeLostNodes() {
	isLost := func(n layout.Node) bool { return w.machineOf(n.ID) == nil }
	for _, n := range w.etcd.state.Nodes {
		if isLost(n) {
			w.within(recovery, "a lost node's lease ends", func() bool { return !w.etcd.state.IsUp(n.ID) })
			w.command("remove a lost node", plan.Remove(n.ID, true))
		}
	}
	w.within(2*recovery, "the lost nodes are removed", func() bool { return !slices.ContainsFunc(w.etcd.state.Nodes, isLost) })
}

// checkResizes allows for a move that has used up its attempts during the faults.
func (w *world) checkResizes(shards int) {
	if err := w.achieve("resize", plan.Resize(shards)); err != nil {
		w.resize(shards)
	}
	w.comeToRest()
	s := w.etcd.state
	for i := range s.Shards {
		if share := s.Shards[i].Slots.Len(); len(s.Shards) != shards || share < slot.Count/shards || share > slot.Count/shards+1 {
			w.fail("the slots are not shared evenly among %d shards", shards)
		}
	}
	w.run(lease / 2)
	for _, m := range w.machines {
		if m.process.view.Term != nil {
			w.checkNothingForeign(m.process, "is at rest")
		}
	}
}
