package ownership_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/plan"
)

func (m *machine) restartEmpty() {
	m.crash()
	m.wipe()
	m.start()
}

// expectKept fails unless the cluster comes to rest with what the machine has now.
func (w *world) expectKept(holder *machine) {
	kept := slices.Clone(holder.keys[0])
	w.comeToRest()
	if kept.isEmpty() || !w.serverOf(0).keys[0].includes(kept) {
		w.fail("the keys of %s are gone", holder.process.name)
	}
}

func (w *world) createPair() (primary, replica *machine) {
	w.create(2, 1)
	w.run(lease / 4)
	return w.primary(0), w.replica(0)
}

func (w *world) awaitNoneSynced() {
	w.within(6*lease, "no replica is synced", func() bool { return len(w.etcd.state.Shards[0].Synced) == 0 })
}

func TestEmptyPrimaryGivesWayToItsReplica(t *testing.T) {
	simulateEach(t, 6, func(w *world) {
		primary, replica := w.createPair()
		replica.process.refusesToStand = w.chance(0.5)
		primary.restartEmpty()
		w.expectKept(replica)
	})
}

func TestEmptyPrimaryWaitsForAReplicaThatIsDown(t *testing.T) {
	simulateEach(t, 6, func(w *world) {
		primary, replica := w.createPair()
		replica.crashFor(25 * time.Second)
		if w.chance(0.5) {
			w.awaitNoneSynced()
		}
		primary.restartEmpty()
		w.expectKept(replica)
	})
}

func TestEmptyPrimaryGivesWayToAReplicaThatHasLagged(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		primary, replica := w.createPair()
		primary.obstruct(7*lease, false, primary.to(replica))
		w.awaitNoneSynced()
		primary.restartEmpty()
		w.expectKept(replica)
	})
}

func TestEmptyPrimaryGivesWayToAReplicaThatStartedEmptyButHasKeysNow(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		primary, replica := w.createPair()
		primary.obstruct(4*lease, false, primary.toEtcd())
		replica.restartEmpty()
		w.within(3*lease, "the replica has keys", func() bool { return !replica.keys[0].isEmpty() })
		primary.restartEmpty()
		w.expectKept(replica)
	})
}

func TestEmptyPrimaryGoesOnOnceItsDeadReplicaIsRemoved(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		primary, replica := w.createPair()
		replica.crash()
		replica.wipe()
		primary.restartEmpty()
		w.run(2 * lease)
		w.command("remove", plan.Remove(replica.nodeID, false))
		w.within(lease, "the primary serves", w.servesAll)
	})
}

func TestClusterThatRestartsWhollyServesAgain(t *testing.T) {
	simulateEach(t, 6, func(w *world) {
		w.create(6, 2)
		keepsKeys := w.chance(0.5)
		w.mayLose = !keepsKeys
		for _, m := range w.machines {
			m.process.crash()
			if !keepsKeys {
				m.wipe()
			}
			m.start()
		}
		w.within(3*lease, "the cluster is at rest", w.isAtRest)
	})
}

func TestNewNodeInheritsThePlaceOfTheReplicaAtItsAddress(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		_, replica := w.createPair()
		replica.crashFor(0)
		replica.loseFolder()
		w.within(3*lease, "it is a synced replica", func() bool {
			s := w.etcd.state
			return len(s.Nodes) == 2 && s.IsUp(replica.nodeID) && s.IsCandidate(s.Node(replica.nodeID))
		})
	})
}

func TestPrimaryThatLoadsAnOldSnapshotGivesWayToItsReplica(t *testing.T) {
	simulateEach(t, 6, func(w *world) {
		primary, replica := w.createPair()
		saved := primary.keys.clone()
		w.run(lease)
		replica.pauseFor(2 * lease)
		primary.crashFor(0)
		primary.keys = saved
		w.expectKept(replica)
	})
}

func TestCopyOfARunningNodeNeverTakesItsPlace(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		w.create(1, 1)
		original := w.primary(0)
		w.addMachines(1)
		copied := w.machines[1]
		copied.crash()
		copied.nodeID = original.nodeID
		copied.start()
		w.run(6 * lease)
		original.terminateFor(2 * lease)
		w.run(lease)
		w.within(3*lease, "the original serves again", func() bool { return !original.process.dead && original.process.accepts(0) })
	})
}
