package plan_test

import (
	"testing"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/plan"
)

func (c *cluster) expectDrained(id string) {
	c.t.Helper()
	if !c.Node(id).Drained || c.ShardOf(id) != nil {
		c.t.Errorf("%s is not a drained spare", id)
	}
}

func TestDrainedReplicaStaysOut(t *testing.T) {
	c := created(t, "ab", 1)
	c.reach(plan.Drain("n1"))
	c.reach(plan.Resize(1))
	c.expectDrained("n1")
}

func TestDrainedPrimaryHandsOverToItsReplica(t *testing.T) {
	c := created(t, "ab", 1)
	c.reach(plan.Drain("n0"))
	c.expectDrained("n0")
	c.expectSlots("n1", "0-16383")
}

func TestDrainedPrimaryWithoutAReplicaHandsOverToASpare(t *testing.T) {
	c := created(t, "ab", 2)
	c.addSpares("c")
	c.reach(plan.Drain("n0"))
	c.expectDrained("n0")
	c.expectSlots("n2", "0-8191")
}

func TestDrainedPrimaryWithoutASuccessorGivesItsSlotsAway(t *testing.T) {
	c := created(t, "abc", 3)
	c.reach(plan.Drain("n0"))
	c.expectDrained("n0")
	c.expectEven(2)
}

func TestLastNodeIsNotDrained(t *testing.T) {
	c := created(t, "a", 1)
	c.expectRefusal(plan.Drain("n0"), "none can take the slots")
	if c.Node("n0").Drained {
		t.Error("it is marked as drained")
	}
}

func TestDrainGivesUpOnAPrimaryThatDoesNotHandOver(t *testing.T) {
	c, goal := created(t, "ab", 1), plan.Drain("n0")
	for range 20 {
		step, err := goal(c.State)
		if err != nil {
			return
		}
		if step.Change == nil {
			step.Change = func(l *layout.Layout) { l.Shards[0].Handover = layout.Handover{} }
		}
		c.apply(step.Change)
	}
	t.Error("it asks for ever")
}

func TestRemoveForgetsANodeInAnyRole(t *testing.T) {
	for _, id := range []string{"n0", "n1", "n2", "n3", "unknown"} {
		c := created(t, "abc", 2)
		c.addSpares("d")
		c.reach(plan.Remove(id, false))
		c.expectEven(2)
		if c.Node(id) != nil {
			t.Errorf("%s is still there", id)
		}
	}
}

func TestRemoveGivesUpNoKeysWithoutForce(t *testing.T) {
	c := created(t, "ab", 2)
	c.stop("n0")
	c.expectRefusal(plan.Remove("n0", false), "--force")
}

func TestForceChangesNothingWhileTheKeysCanBeSaved(t *testing.T) {
	c := created(t, "ab", 2)
	c.reach(plan.Remove("n0", true))
	if c.slotsMoved() != 8192 {
		t.Errorf("%d slots of a running primary have moved with their keys", c.slotsMoved())
	}
	c = created(t, "ab", 1)
	c.stop("n0")
	c.expectWait(plan.Remove("n0", true), "to have a primary again")
}

func TestForcePrefersAReplicaThatHadSynced(t *testing.T) {
	c := created(t, "abc", 1)
	c.addSpares("d")
	c.stop("n0")
	c.Shards[0].Synced = []layout.Process{{Node: "n2", Run: "earlier"}}
	c.reach(plan.Remove("n0", true))
	c.expectSlots("n2", "0-16383")
}

func TestForceFallsBackOnASpareAndThenOnAnotherShard(t *testing.T) {
	c := created(t, "ab", 2)
	c.addSpares("c")
	c.stop("n0")
	c.reach(plan.Remove("n0", true))
	c.expectSlots("n2", "0-8191")
	c.stop("n2")
	c.reach(plan.Remove("n2", true))
	c.expectSlots("n1", "0-16383")
	c.stop("n1")
	c.expectRefusal(plan.Remove("n1", true), "no other node is up")
}

func TestForceGivesSlotsToAPrimaryThatIsBeingDrainedIfThereIsNoOther(t *testing.T) {
	c := created(t, "ab", 2)
	c.Node("n1").Drained = true
	c.stop("n0")
	c.reach(plan.Remove("n0", true))
	c.expectSlots("n1", "0-16383")
}
