package ownership_test

import (
	"context"
	"testing"

	"github.com/cellserver/cellserver/internal/cluster/ownership"
)

// These aim at moments that chance seldom finds. The world's own checks fail them if the primary serves for too long.

func (m *machine) isolate() {
	m.obstruct(never, false, m.routesOut(), m.toEtcd())
}

func (w *world) expectDeposed(primary *machine) {
	w.mayLose = true
	w.within(4*lease, "a replica takes over", func() bool { return w.primary(0) != primary })
}

func TestTermEndsFirstDespiteSlowRepliesAndClocks(t *testing.T) {
	simulateEach(t, 40, func(w *world) {
		primary, _ := w.createPair()
		if w.chance(0.5) {
			primary.slowRepliesFor(never)
		}
		if w.chance(0.5) {
			primary.obstruct(never, false, primary.toEtcd()) // so that the term rests on confirmations
		}
		w.run(w.between(lease, 2*lease))
		primary.isolate()
		w.expectDeposed(primary)
	})
}

func TestPrimaryCountsAReplicaThatItDoesNotKnowToBeRecorded(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		primary, replica := w.createPair()
		replica.terminateFor(lease)
		w.awaitNoneSynced()
		w.within(2*lease, "it is recorded again", func() bool { return len(w.etcd.state.Shards[0].Synced) == 1 })
		primary.pauseFor(4 * lease) // before the reply
		w.expectDeposed(primary)
	})
}

// silence returns when the primary's lease has ended. Its replicas hear no more from it until it is heard again.
func (w *world) silence(primary *machine) (hearAgain func()) {
	w.mayLose = true
	primary.obstruct(never, false, primary.routesOut())
	w.run(lease / 2)
	primary.isolate()
	w.within(2*lease, "its lease ends", func() bool { return !w.etcd.state.IsUp(primary.nodeID) })
	return func() { primary.obstruct(0, false, primary.routesOut()) }
}

func TestReplicaThatConfirmsWhileItAsksItsRivalsDoesNotStand(t *testing.T) {
	simulateEach(t, 20, func(w *world) {
		w.create(3, 1)
		first, second := w.replica(0), w.replica(1)
		first.obstruct(never, false, first.to(second), second.to(first))
		hearAgain := w.silence(w.primary(0))
		hearAgain()
		w.run(lease)
		w.within(2*lease, "one of them serves", w.servesAll)
	})
}

func TestReplicaConfirmsAgainOnlyOnceItsLostBidCannotSucceed(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		primary, replica := w.createPair()
		replica.process.refusesToStand = true
		hearAgain := w.silence(primary)
		w.run(lease / 4)
		replica.obstruct(lease/4, false, replica.toEtcd())
		replica.process.refusesToStand = false
		w.within(lease, "it stands", func() bool { return w.contested[0] })
		replica.process.refusesToStand = true
		hearAgain()
		w.within(2*lease, "one of them serves", w.servesAll)
	})
}

func TestRestartedNodeDoesNotConfirmForItsEarlierRun(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		primary, replica := w.createPair()
		hearAgain := w.silence(primary)
		primary.obstruct(never, false, primary.fromEtcd())
		w.expectDeposed(primary)
		replica.obstruct(never, false, replica.toEtcd())
		greeting := ownership.Request{Kind: ownership.Greet, Run: replica.process.self.Run}
		replica.crashFor(0)
		hearAgain()
		if serves := w.runUntil(2*lease, w.servesAll); serves {
			w.fail("the old primary serves again")
		}
		if _, err := replica.process.agent.Answer(context.Background(), greeting); err == nil {
			w.fail("it answers for its earlier run")
		}
	})
}

func TestStateThatArrivesLateDoesNotUndoAHandover(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		primary, replica := w.createPair()
		p := primary.process
		primary.slowRepliesFor(5 * ms)
		p.spawn(func() { // a seal begins by reading the state
			_, _ = p.agent.Answer(context.Background(), ownership.Request{Kind: ownership.Seal, Run: p.self.Run})
		})
		w.runUntil(lease, func() bool { return w.now >= w.network.obstacles[primary.fromEtcd()[0]].until })
		replica.process.takeOver()
		if undone := w.runUntil(lease, func() bool { return w.primary(0) == replica && p.accepts(0) }); undone {
			w.fail("the old primary serves again")
		}
	})
}
