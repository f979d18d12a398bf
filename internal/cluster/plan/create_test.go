package plan_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/cluster/plan"
)

func TestCreationGivesTheRangesThatRedisDoes(t *testing.T) {
	c := created(t, "abc", 3)
	c.expectSlots("n0", "0-5460")
	c.expectSlots("n1", "5461-10922")
	c.expectSlots("n2", "10923-16383")
}

func TestCreationGivesEachShardOneRangeAndItsOwnEpoch(t *testing.T) {
	for shards := 1; shards <= 11; shards++ {
		c := created(t, strings.Repeat("a", 11), shards)
		c.expectEven(shards)
		epochs := map[int64]bool{}
		for _, shard := range c.Shards {
			if len(shard.Slots.Ranges()) != 1 || epochs[shard.Epoch] || len(c.moves) > 0 {
				t.Errorf("one of %d shards has %v in epoch %d, after %d moves", shards, shard.Slots, shard.Epoch, len(c.moves))
			}
			epochs[shard.Epoch] = true
		}
	}
}

func TestCreationCountsOnlyUsableNodes(t *testing.T) {
	c := newCluster(t, "abcd")
	c.stop("n0")
	c.Node("n1").Drained = true
	if _, err := c.pursue(plan.Resize(3)); !errors.Is(err, plan.ErrTooFewNodes) {
		t.Errorf("got %v, want too few nodes", err)
	}
	c.reach(plan.Resize(2))
	if c.ShardOf("n0") != nil || c.ShardOf("n1") != nil {
		t.Error("a node that is down or drained has been given a part")
	}
}

func TestCreationLeavesKeysWhereTheyAre(t *testing.T) {
	c := newCluster(t, "abc")
	c.fill("n2", 100, 200)
	c.fill("n1", 9000, 9001)
	step, err := plan.Resize(3)(c.State)
	if err != nil {
		t.Fatal(err)
	}
	c.apply(step.Change)
	c.expectSlots("n2", "0-8999")
	c.expectSlots("n1", "9000-16383")
	c.reach(plan.Resize(3))
	c.expectEven(3)
}

func TestCreationAroundMoreHoldersThanShardsMovesTheirKeys(t *testing.T) {
	c := newCluster(t, "ab")
	c.fill("n0", 0, 0)
	c.fill("n1", 16000, 16000)
	c.reach(plan.Resize(1))
	c.expectSlots("n0", "0-16383")
	if c.slotsMoved() != 384 {
		t.Errorf("%d slots have moved, want the 384 of the second node", c.slotsMoved())
	}
}

func TestCreationRefusesToEndangerKeys(t *testing.T) {
	for words, spoil := range map[string]func(*cluster){
		"both hold keys in slot 15": func(c *cluster) { c.fill("n1", 15, 30) },
		"REPLICAOF NO ONE":          func(c *cluster) { c.Node("n1").Following = true },
		"but is down":               func(c *cluster) { c.stop("n0") },
		"or drained":                func(c *cluster) { c.Node("n0").Drained = true },
	} {
		c := newCluster(t, "abc")
		c.fill("n0", 10, 20)
		spoil(c)
		c.expectRefusal(plan.Resize(2), words)
		if len(c.Shards) > 0 {
			t.Errorf("shards were created despite %q", words)
		}
	}
}
