package ownership_test

import (
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// A ledger is what the clients have been promised.
type ledger struct {
	numbered         [len(samples)]int
	stepsAtLastWrite int
	// acknowledged are the writes that must be at whoever serves their slot.
	acknowledged keys
	// secured have been carried by a planned change, so that no failover may lose them.
	secured keys
	// destroyed were in a data folder that was emptied.
	destroyed keys
	// settled were acknowledged before the layout last changed.
	settled keys
	// owners are the slots' primaries in etcd.
	owners [len(samples)]layout.Process
	// contested are the slots that a write on its way to etcd may give to another at any moment.
	contested [len(samples)]bool
	// mayLose is false as long as every change has been planned.
	mayLose bool
}

// checkService asks more than that there be one server for a slot: it must be the one that etcd names, and
// will name whichever write lands next. So a fault shows even if the timing that would make two owners does not come.
func (w *world) checkService(p *process) {
	if p.view.Term == nil {
		return
	}
	for sample, n := range samples {
		switch {
		case !p.accepts(sample):
		case p.self != w.owners[sample]:
			w.fail("two owners: %s serves slot %d, which is another's", p.name, n)
		case w.contested[sample]:
			w.fail("two owners: %s serves slot %d, which may become another's at any moment", p.name, n)
		case !p.keys[sample].includes(w.acknowledged[sample]):
			w.fail("lost writes: %s serves slot %d without %v", p.name, n, w.acknowledged[sample].without(p.keys[sample]).numbers())
		}
	}
}

// judgeAttempt comes when a write is sent.
func (w *world) judgeAttempt(from *layout.State, next *layout.Layout) {
	if from.Written != w.etcd.state.Written || len(from.Shards) == 0 {
		return
	}
	for sample, n := range samples {
		w.contested[sample] = w.contested[sample] || next.Owner(n).Primary != w.owners[sample]
	}
	w.checkEveryService()
}

func (w *world) checkEveryService() {
	for _, m := range w.machines {
		w.checkService(m.process)
	}
}

// judgeChange follows each write to etcd. The zero writer is the operator.
func (w *world) judgeChange(before, after *layout.State, writer layout.Process) {
	if w.chance(0.1) { // it is slow
		if _, err := after.Encode(); err != nil {
			w.fail("a malformed layout: %v", err)
		}
	}
	for sample, n := range samples {
		from, to := before.Owner(n), after.Owner(n)
		if to == nil {
			continue
		}
		w.owners[sample] = to.Primary
		if from != nil && from.Primary != to.Primary {
			w.judgeSuccession(sample, from, to, writer)
		} else if from != nil {
			w.checkNewlySynced(sample, from, to)
		}
	}
	w.settled = w.acknowledged.clone()
	clear(w.contested[:])
	w.checkEveryService()
}

func (w *world) keysOf(node string, sample int) writes {
	if m := w.machineOf(node); m != nil {
		return m.keys[sample]
	}
	return nil
}

// judgeSuccession takes the writes off the ledger that the change of owner may lose.
func (w *world) judgeSuccession(sample int, from, to *layout.Shard, writer layout.Process) {
	isMove, isHandover := from.ID != to.ID && writer == to.Primary, writer == from.Primary
	if isMove || isHandover {
		w.secured[sample] = slices.Clone(w.acknowledged[sample])
		w.checkSecured(sample, to)
		return
	}
	if m := w.machineOf(from.Primary.Node); m != nil && writer.Node == m.nodeID {
		w.checkNoWipe(to, m.process.started)
	}
	if !w.mayLose {
		return
	}
	lost := w.acknowledged[sample].without(w.keysOf(to.Primary.Node, sample))
	if isForced := writer == (layout.Process{}); !isForced {
		lost = lost.without(w.secured[sample].without(w.beyondRescue(sample, from)))
	}
	w.acknowledged[sample] = w.acknowledged[sample].without(lost)
	w.secured[sample] = w.secured[sample].without(lost)
}

// checkSecured does not wait for the failover that would show the loss.
func (w *world) checkSecured(sample int, shard *layout.Shard) {
	for _, replica := range shard.Synced {
		if !w.keysOf(replica.Node, sample).with(w.destroyed[sample]).includes(w.secured[sample]) {
			w.fail("a planned change of slot %d leaves a synced replica without its writes", samples[sample])
		}
	}
}

// beyondRescue are the writes that were destroyed, and that neither the primary nor a synced replica still has.
func (w *world) beyondRescue(sample int, shard *layout.Shard) writes {
	gone := w.destroyed[sample].without(w.keysOf(shard.Primary.Node, sample))
	for _, replica := range shard.Synced {
		gone = gone.without(w.keysOf(replica.Node, sample))
	}
	return gone
}

func (w *world) checkNewlySynced(sample int, before, after *layout.Shard) {
	owed := w.settled[sample].without(w.settled[sample].without(w.acknowledged[sample]))
	for _, replica := range after.Synced {
		m := w.machineOf(replica.Node)
		if !before.HasSynced(replica) && m != nil && m.process.self == replica && !m.process.dead && !m.keys[sample].includes(owed) {
			w.fail("%s is recorded as synced without the writes to slot %d", m.process.name, samples[sample])
		}
	}
}

// checkNoWipe is for a shard whose primary has restarted, and has chosen its successor.
func (w *world) checkNoWipe(shard *layout.Shard, restarted time.Duration) {
	hasKeys := func(node string) bool {
		for sample, n := range samples {
			if shard.Slots.Has(n) && !w.keysOf(node, sample).isEmpty() {
				return true
			}
		}
		return false
	}
	if m := w.machineOf(shard.Primary.Node); m == nil || m.process.self != shard.Primary || m.process.dead || hasKeys(m.nodeID) {
		return
	}
	for _, id := range shard.Replicas {
		// Nobody can wait for keys that were still on their way from the dead process.
		if hasKeys(id) && w.machineOf(id).process.replicatedAt < restarted {
			w.fail("an empty primary is about to wipe %s", w.machineOf(id).process.name)
		}
	}
}

// checkNothingForeign is because a key left from earlier would undo its deletion, if its slot came back.
func (w *world) checkNothingForeign(p *process, when string) {
	for sample, n := range samples {
		if p.loading || !p.view.Mine.Slots.Has(n) && !p.keys[sample].isEmpty() {
			w.fail("%s %s, and has or is loading keys of other shards", p.name, when)
		}
	}
}

// checkKeepsCandidates is for the operator's writes, which must not take away what may be the last copy of a shard's keys.
func (w *world) checkKeepsCandidates(s *layout.State, next *layout.Layout) {
	for i := range s.Shards {
		shard := &s.Shards[i]
		if s.IsAlive(shard.Primary) || shard.Slots.IsEmpty() {
			continue
		}
		for _, candidate := range s.Candidates(shard) {
			if after := next.ShardOf(candidate.Node); after == nil || after.ID != shard.ID {
				w.fail("the operator takes a synced replica from shard %d, which has no primary", i+1)
			}
		}
	}
}
