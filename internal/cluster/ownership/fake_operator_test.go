package ownership_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/plan"
)

// A command is one run of "cellserver cluster", which pursues a goal as package admin does.
type command struct {
	*actor
	store *store
	ended bool
	err   error
}

func (w *world) command(name string, goal plan.Goal) *command {
	c := &command{actor: &actor{scheduler: w.scheduler}}
	c.store = &store{etcd: w.etcd, name: "operator", caller: c.actor, address: operatorAddress, patience: 5 * time.Second}
	w.commands = append(w.commands, c)
	w.step("operator", "begins to", name)
	c.spawn(func() {
		c.err = c.pursue(goal)
		c.ended = true
		w.step("operator", "ends with", fmt.Sprint(c.err))
	})
	return c
}

func (c *command) pursue(goal plan.Goal) error {
	const briefTrouble, poll = 10 * time.Second, 250 * ms
	for wellAt := c.now; ; {
		done, err := c.advance(goal)
		mayPass := errors.Is(err, errTimeout) || errors.Is(err, plan.ErrTooFewNodes)
		switch {
		case done:
			return nil
		case err == nil:
			wellAt = c.now
		case !mayPass || c.now-wellAt > briefTrouble:
			return err
		default:
			c.sleep(poll)
		}
	}
}

func (c *command) advance(goal plan.Goal) (done bool, err error) {
	ctx := context.Background()
	s, err := c.store.Read(ctx)
	if err != nil {
		return false, err
	}
	step, err := goal(s)
	if err != nil || step.IsDone() {
		return err == nil, err
	}
	c.store.world.step("operator", "is", step.Says)
	if step.Change == nil {
		c.store.AwaitChange(ctx, s)
		return false, nil
	}
	next := s.Next()
	step.Change(next)
	c.store.world.checkKeepsCandidates(s, next)
	_, _, err = c.store.Write(ctx, s, next, nil)
	return false, err
}

func (w *world) killCommands() {
	for _, c := range w.commands {
		c.kill()
	}
	w.commands = nil
}

// achieve runs a command to its end.
func (w *world) achieve(name string, goal plan.Goal) error {
	c := w.command(name, goal)
	w.within(2*time.Minute, "the command to "+name+" ends", func() bool { return c.ended })
	return c.err
}

func (w *world) resize(shards int) {
	if err := w.achieve("resize", plan.Resize(shards)); err != nil {
		w.fail("resizing to %d: %v", shards, err)
	}
}

// post makes a node the replica of a shard, as a resize may.
func (w *world) post(m *machine, shard int) {
	err := w.achieve("post a replica", func(s *layout.State) (plan.Step, error) {
		if s.ShardOf(m.nodeID) == &s.Shards[shard] {
			return plan.Step{}, nil
		}
		return plan.Step{Says: "posting a replica", Change: func(l *layout.Layout) {
			if old := l.ShardOf(m.nodeID); old != nil {
				old.Dismiss(m.nodeID)
			}
			l.Shards[shard].Replicas = append(l.Shards[shard].Replicas, m.nodeID)
		}}, nil
	})
	if err != nil {
		w.fail("posting a replica: %v", err)
	}
}
