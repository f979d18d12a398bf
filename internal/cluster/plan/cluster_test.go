package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/plan"
	"github.com/cellserver/cellserver/internal/slot"
)

// A cluster has nodes that do at once what the layout asks of them.
type cluster struct {
	*layout.State
	t     *testing.T
	moves []layout.Move
}

// newCluster has a spare for each letter, which names its host. The spares' ids are n0, n1 and so on.
func newCluster(t *testing.T, hosts string) *cluster {
	c := &cluster{t: t, State: &layout.State{Layout: &layout.Layout{ID: "test"}, Leases: map[string]layout.Lease{}}}
	c.addSpares(hosts)
	return c
}

func created(t *testing.T, hosts string, shards int) *cluster {
	c := newCluster(t, hosts)
	c.reach(plan.Resize(shards))
	return c
}

func (c *cluster) addSpares(hosts string) {
	for _, host := range hosts {
		id := fmt.Sprint("n", len(c.Leases))
		c.Nodes = append(c.Nodes, layout.Node{ID: id, Run: "run-" + id, Place: layout.Place{IP: string(host), Port: int64(7000 + len(c.Leases))}})
		c.Leases["run-"+id] = 1
	}
}

func (c *cluster) stop(id string) { c.Leases[c.Node(id).Run] = 0 }

func (c *cluster) fill(id string, first, last int) {
	c.Node(id).Contents = layout.Contents{HasKeys: true, Occupied: slot.Between(first, last)}
}

func (c *cluster) apply(change func(*layout.Layout)) {
	c.t.Helper()
	next := c.Next()
	change(next)
	if _, err := next.Encode(); err != nil {
		c.t.Fatalf("a malformed layout: %v", err)
	}
	c.Layout = next
}

// react reports whether the nodes had anything to do.
func (c *cluster) react() (reacted bool) {
	if c.Move.IsSet() {
		c.moves = append(c.moves, c.Move)
		c.apply((*layout.Layout).CompleteMove)
		return true
	}
	next := c.Next()
	for i := range next.Shards {
		shard := &next.Shards[i]
		if !c.IsAlive(shard.Primary) {
			continue
		}
		if to := shard.Handover.To; to != "" {
			next.Promote(shard.ID, c.Node(to).Process(), nil)
			reacted = true
		}
		for _, id := range shard.Replicas {
			if replica := c.Node(id).Process(); c.IsAlive(replica) && !shard.HasSynced(replica) {
				shard.Synced, reacted = append(shard.Synced, replica), true
			}
		}
	}
	c.Layout = next
	return reacted
}

// pursue returns the step at which the goal waits in vain, if it does.
func (c *cluster) pursue(goal plan.Goal) (plan.Step, error) {
	c.t.Helper()
	for range 1000 {
		step, err := goal(c.State)
		if err != nil || step.IsDone() {
			return step, err
		}
		if step.Change != nil {
			c.apply(step.Change)
		} else if reacted := c.react(); !reacted {
			return step, nil
		}
	}
	c.t.Fatal("the plan does not end")
	return plan.Step{}, nil
}

func (c *cluster) reach(goal plan.Goal) {
	c.t.Helper()
	if step, err := c.pursue(goal); err != nil || !step.IsDone() {
		c.t.Fatalf("the plan ends with %q, %v", step.Says, err)
	}
}

func (c *cluster) expectRefusal(goal plan.Goal, words string) {
	c.t.Helper()
	if _, err := c.pursue(goal); err == nil || !strings.Contains(err.Error(), words) {
		c.t.Errorf("got %v, want an error with %q", err, words)
	}
}

func (c *cluster) expectWait(goal plan.Goal, words string) {
	c.t.Helper()
	if step, err := c.pursue(goal); err != nil || !strings.Contains(step.Says, words) {
		c.t.Errorf("got %q, %v, want a wait with %q", step.Says, err, words)
	}
}

func (c *cluster) expectEven(shards int) {
	c.t.Helper()
	var shares, sizes []int
	var owned slot.Set
	for _, shard := range c.Shards {
		shares, sizes = append(shares, shard.Slots.Len()), append(sizes, len(shard.Replicas))
		owned = owned.With(shard.Slots)
	}
	if len(shares) != shards || owned != slot.All() || slices.Max(shares)-slices.Min(shares) > 1 || slices.Max(sizes)-slices.Min(sizes) > 1 {
		c.t.Errorf("want %d even shards, got %v slots and %v replicas", shards, shares, sizes)
	}
}

func (c *cluster) expectHostsApart() {
	c.t.Helper()
	for _, shard := range c.Shards {
		hosts := map[string]bool{}
		for _, id := range shard.Members() {
			hosts[c.Node(id).Host()] = true
		}
		if len(hosts) < len(shard.Members()) {
			c.t.Errorf("%v share hosts: %v", shard.Members(), hosts)
		}
	}
}

func (c *cluster) expectSlots(id, want string) {
	c.t.Helper()
	if shard := c.LedBy(c.Node(id).Process()); shard == nil || shard.Slots.String() != want {
		c.t.Errorf("%s is not the primary of %s", id, want)
	}
}

func (c *cluster) slotsMoved() (count int) {
	for _, move := range c.moves {
		count += move.Slots.Len()
	}
	return count
}
