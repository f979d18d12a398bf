package ownership_test

import (
	"context"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/cluster/plan"
)

func TestResizeLeavesAShardTheReplicaThatIsToTakeOver(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		primary, replica := w.createPair()
		replica.process.refusesToStand = true
		primary.crashFor(4 * lease)
		w.within(2*lease, "its lease ends", func() bool { return !w.etcd.state.IsUp(primary.nodeID) })
		w.checkResizes(2)
	})
}

func TestNewPrimaryImportsNothingWhileItLoadsItsOldShardsSnapshot(t *testing.T) {
	simulateEach(t, 5, func(w *world) {
		primary, replica := w.createPair()
		w.backlogOverflows, w.longestSync = 1, 2*time.Second
		primary.process.dropFeeds()
		w.within(2*lease, "the replica loads a snapshot", func() bool { return replica.process.loading })
		w.checkResizes(2)
	})
}

// The first attempt's export begins only when the second has begun its own.
func TestExportOfAnEndedAttemptCannotCostALaterOneItsChanges(t *testing.T) {
	simulateEach(t, 10, func(w *world) {
		w.create(2, 2)
		source := w.primary(1).process
		w.command("resize", plan.Resize(1))
		w.within(lease, "the export has begun", func() bool { return source.tap != nil })
		source.spawn(func() { source.Export(source.view.Term, source.view.Move.Slots, false).Close() })
		w.run(lease)
		w.checkResizes(1)
	})
}

func TestSourceServesAgainSoonIfTheReceiverStallsDuringTheHold(t *testing.T) {
	simulateEach(t, 4, func(w *world) {
		w.create(2, 2)
		receiver, source := w.primary(0), w.primary(1).process
		w.command("resize", plan.Resize(1))
		w.within(lease, "requests are held", func() bool { return !source.view.Held.IsEmpty() })
		if w.chance(0.5) {
			receiver.pauseFor(time.Minute)
		} else {
			receiver.obstruct(time.Minute, false, receiver.routesIn())
		}
		w.within(3*lease/2, "the hold ends", func() bool { return source.view.Held.IsEmpty() })
	})
}

func TestLateRequestsOfAnEarlierAttemptTakeNothingFromAMove(t *testing.T) {
	simulateEach(t, 3, func(w *world) {
		w.create(2, 2)
		source := w.primary(1).process
		source.spawn(func() {
			for range 100 {
				kind := pick(w.scheduler, ownership.Open, ownership.Fetch, ownership.Seal)
				if _, err := source.agent.Answer(context.Background(), ownership.Request{Kind: kind, Run: source.self.Run, About: 1}); err == nil {
					w.fail("a late %s is granted", kind)
				}
				source.sleep(ms)
			}
		})
		w.checkResizes(1)
	})
}
