package plan_test

import (
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/plan"
	"github.com/cellserver/cellserver/internal/slot"
)

func TestResizeEndsEvenAndMovesNoMoreThanItMust(t *testing.T) {
	for from := 1; from <= 6; from++ {
		for to := 1; to <= 6; to++ {
			c := created(t, "abcdef", from)
			c.reach(plan.Resize(to))
			c.expectEven(to)
			least := slot.Count - slot.Count*min(from, to)/max(from, to)
			if moved := c.slotsMoved(); moved > least+to {
				t.Errorf("from %d shards to %d, %d slots have moved where %d would do", from, to, moved, least)
			}
			for _, move := range c.moves {
				if move.Slots.Len() > 2048 {
					t.Errorf("one move takes %d slots", move.Slots.Len())
				}
			}
		}
	}
}

func TestShrinkingMakesReplicasOfTheFreedNodes(t *testing.T) {
	c := created(t, "abcdef", 3)
	c.reach(plan.Resize(2))
	for _, shard := range c.Shards {
		if len(shard.Synced) != 2 {
			t.Errorf("%v are synced, want two", shard.Synced)
		}
	}
}

func TestReplicasAreOnOtherHosts(t *testing.T) {
	for hosts, shards := range map[string]int{"aabbcc": 3, "abcabc": 3, "aaabbb": 3, "aaabbbccc": 3, "abbacc": 2} {
		created(t, hosts, shards).expectHostsApart()
	}
}

func TestFailureDomainsCountBeforeHosts(t *testing.T) {
	c := newCluster(t, "abcd")
	for i, domain := range []string{"east", "east", "west", "west"} {
		c.Nodes[i].Domain = domain
	}
	c.reach(plan.Resize(2))
	c.expectHostsApart()
}

func TestSpareWithKeysIsLeftAlone(t *testing.T) {
	c := created(t, "a", 1)
	c.addSpares("b")
	c.Node("n1").HasKeys = true
	c.reach(plan.Resize(1))
	c.expectRefusal(plan.Resize(2), "too few nodes")
	if c.ShardOf("n1") != nil {
		t.Error("it has been put in a shard")
	}
}

func TestHundredNodes(t *testing.T) {
	c := created(t, strings.Repeat("abcdefghij", 10), 50)
	c.expectEven(50)
	c.expectHostsApart()
	c.addSpares("ab")
	c.reach(plan.Resize(51))
	c.expectEven(51)
	c.expectHostsApart()
}

func TestNoReplicaLeavesAShardWhosePrimaryIsDown(t *testing.T) {
	for name, goal := range map[string]plan.Goal{"grow": plan.Resize(3), "spread": plan.Resize(2), "drain": plan.Drain("n1")} {
		c := created(t, "abc", 1)
		c.addSpares("d")
		c.apply(func(l *layout.Layout) {
			l.Shards = append(l.Shards, layout.Shard{ID: "new", Primary: l.Node("n3").Process()})
		})
		c.stop("n0")
		c.expectWait(goal, "to have a primary again")
		if len(c.Shards[0].Synced) != 2 {
			t.Errorf("to %s has left only %v", name, c.Shards[0].Synced)
		}
	}
}

// beginMove returns a resize whose first move is in the layout.
func beginMove(t *testing.T) (*cluster, plan.Goal) {
	c, goal := created(t, "ab", 2), plan.Resize(1)
	for !c.Move.IsSet() {
		step, err := goal(c.State)
		if err != nil {
			t.Fatal(err)
		}
		c.apply(step.Change)
	}
	return c, goal
}

func TestResizeIsTakenUpByAnotherCommand(t *testing.T) {
	c, _ := beginMove(t)
	c.reach(plan.Resize(1))
	c.expectEven(1)
}

func TestResizeGivesWayToALaterOne(t *testing.T) {
	c, earlier := beginMove(t)
	c.reach(plan.Resize(2))
	c.expectRefusal(earlier, "another command has since asked for 2")
	c.expectEven(2)
}

func TestMoveThatKeepsFailingIsCancelled(t *testing.T) {
	c, goal := beginMove(t)
	c.Move.Failures, c.Move.Failure = 5, "out of memory"
	c.expectRefusal(goal, "stay where they are: out of memory")
	c.expectEven(2)
}

func TestMoveThatBeatsItsCancellationIsNoFailure(t *testing.T) {
	c, goal := beginMove(t)
	c.Move.Failures = 5
	if step, _ := goal(c.State); step.Says != "cancelling the move" {
		t.Fatalf("the step is %q", step.Says)
	}
	c.react()
	c.reach(goal)
	c.expectEven(1)
}

func TestMoveThatWasGivenUpAfterItsCommandIsTriedAgainByTheNext(t *testing.T) {
	c, _ := beginMove(t)
	c.Move.Failures = 5
	c.reach(plan.Resize(1))
	c.expectEven(1)
}
