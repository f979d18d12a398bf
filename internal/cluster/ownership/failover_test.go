package ownership_test

import (
	"testing"
	"time"
)

func TestKilledPrimaryIsReplacedWithinFiveSeconds(t *testing.T) {
	simulateEach(t, 30, func(w *world) {
		w.create(2+w.IntN(3), 1)
		w.run(w.between(0, lease))
		w.primary(0).crash()
		w.within(5*time.Second, "a replica serves the slots", w.servesAll)
	})
}

func TestCandidateWithTheMostDataWins(t *testing.T) {
	simulateEach(t, 20, func(w *world) {
		w.create(4, 1)
		primary, best := w.primary(0), w.replica(w.IntN(3))
		for _, m := range w.machines {
			if m != best {
				primary.obstruct(time.Minute, false, primary.to(m))
			}
		}
		w.run(lease / 4)
		primary.crash()
		w.within(5*time.Second, "the replica with the most data takes over", func() bool { return w.primary(0) == best })
	})
}

func TestReplicaThatTrailsABusyPrimaryCanStillTakeOver(t *testing.T) {
	simulateEach(t, 5, func(w *world) {
		_, replica := w.createPair()
		w.longestLag = lease * 9 / 20 // with a batch on its way before each, most rounds are missed
		if dropped := w.runUntil(30*lease, func() bool { return len(w.etcd.state.Shards[0].Synced) == 0 }); dropped {
			w.fail("it is no longer synced")
		}
		replica.process.takeOver()
		w.within(lease, "writes are held", func() bool { return w.primary(0).process.view.HandingOver })
		w.longestLag = ms
		w.within(2*lease, "it takes over", func() bool { return replica.process.accepts(0) })
	})
}

func TestReplicaThatMayNotStandTakesOverOnlyWhenTold(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		w.create(2, 1)
		replica := w.replica(0).process
		replica.refusesToStand = true
		w.primary(0).crash()
		if replaced := w.runUntil(5*lease, w.servesAll); replaced {
			w.fail("it has stood")
		}
		replica.takeOver()
		w.within(lease, "it serves the slots", w.servesAll)
	})
}

func TestClusterServesWhileEtcdIsDown(t *testing.T) {
	simulateEach(t, 8, func(w *world) {
		w.create(5, 3)
		w.run(w.between(lease/2, lease))
		version := w.etcd.state.Version
		w.etcd.goDown(20 * time.Second)
		if stopped := w.runUntil(30*time.Second, func() bool { return !w.servesAll() }); stopped {
			w.fail("a slot is not served")
		}
		if w.etcd.state.Version != version {
			w.fail("the outage has changed the layout")
		}
	})
}

func TestPrimaryCutOffFromEtcdServesWhileItsReplicasConfirm(t *testing.T) {
	simulateEach(t, 5, func(w *world) {
		w.create(3, 1)
		w.run(lease / 2)
		primary := w.primary(0)
		primary.obstruct(time.Minute, false, primary.toEtcd())
		if stopped := w.runUntil(5*lease, func() bool { return !primary.process.accepts(0) }); stopped {
			w.fail("it has stopped serving")
		}
		w.mayLose = true
		primary.obstruct(time.Minute, false, primary.to(w.replica(w.IntN(2))))
		w.within(3*lease, "a replica takes over", func() bool { return w.primary(0) != primary && w.servesAll() })
	})
}

func TestReplicaOfAnotherShardDoesNotConfirmItsOldPrimary(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		w.create(4, 2)
		deposed, successor := w.primary(0), w.replica(0)
		w.mayLose = true
		deposed.obstruct(never, false, deposed.toEtcd(), deposed.fromEtcd(), deposed.routesOut())
		w.within(3*lease, "its replica takes over", func() bool { return w.primary(0) == successor })
		w.addMachines(1)
		w.post(w.machines[4], 0)
		w.run(lease)
		w.machines[4].process.takeOver()
		w.within(3*lease, "the new node takes over", func() bool { return w.primary(0) == w.machines[4] })
		w.post(successor, 1)
		deposed.obstruct(0, false, deposed.routesOut())
		if serves := w.runUntil(3*lease, func() bool { return deposed.process.accepts(0) }); serves {
			w.fail("the old primary serves again")
		}
	})
}

// A replica that has just been made to follow another primary is synced, but not yet connected.
func TestTerminationJustAfterAHandoverLosesNothing(t *testing.T) {
	simulateEach(t, 10, func(w *world) {
		w.create(2, 1)
		old, successor := w.primary(0), w.replica(0)
		w.backlogOverflows, w.longestSync = 1, 300*ms
		successor.process.takeOver()
		w.within(lease, "the successor serves", func() bool { return successor.process.accepts(0) })
		successor.terminateFor(5 * lease)
		w.within(3*lease, "the old primary serves", func() bool { return old.process.accepts(0) })
	})
}
