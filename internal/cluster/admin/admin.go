// Package admin is the operator's side of a cluster. It talks only to etcd, so it needs none of the nodes' passwords.
package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/cluster/plan"
)

const (
	// settleFor is how long no node must have joined, for all that were started together to be there.
	settleFor = time.Second
	// briefTrouble is how long too few nodes, or an etcd that does not answer, are waited out.
	briefTrouble = 10 * time.Second
	// spreadFor is ample for the nodes to learn of the last change, before a script asks them.
	spreadFor = 500 * time.Millisecond
	poll      = 250 * time.Millisecond
)

// An Operator changes a cluster, and tells what it does.
type Operator struct {
	Store ownership.Store
	Out   io.Writer
	// Patience is how long the layout may stand still before a command gives up.
	Patience time.Duration
}

// Resize returns when the cluster has so many shards, and its replicas have synced.
func (o *Operator) Resize(ctx context.Context, shards int) error {
	if err := o.settle(ctx); err != nil {
		return err
	}
	return o.pursue(ctx, plan.Resize(shards))
}

func (o *Operator) settle(ctx context.Context) error {
	for joined := -1; ; {
		s, err := o.Store.Read(ctx)
		if err != nil || len(s.Leases) <= joined {
			return err
		}
		joined = len(s.Leases)
		select {
		case <-time.After(settleFor):
		case <-ctx.Done():
		}
	}
}

// OnNode pursues a goal for the node with that address, or that start of an id.
func (o *Operator) OnNode(ctx context.Context, name string, goal func(id string) plan.Goal) error {
	s, err := o.Store.Read(ctx)
	if err != nil {
		return err
	}
	var ids []string
	for _, n := range s.Nodes {
		if strings.EqualFold(n.Name(), name) || len(name) >= shownID && strings.HasPrefix(n.ID, strings.ToLower(name)) {
			ids = append(ids, n.ID)
		}
	}
	switch len(ids) {
	case 0:
		return fmt.Errorf(`no node has the address or id %.100q; "cellserver cluster status" lists them`, name)
	case 1:
		return o.pursue(ctx, goal(ids[0]))
	}
	return fmt.Errorf("%d nodes are %s; give one of their ids: %s", len(ids), name, strings.Join(ids, ", "))
}

func (o *Operator) pursue(ctx context.Context, goal plan.Goal) error {
	p := pursuit{Operator: o, goal: goal, changed: time.Now()}
	for wellAt := time.Now(); ; {
		done, err := p.advance(ctx)
		_, isEtcds := errors.AsType[etcdError](err)
		mayPass := isEtcds || errors.Is(err, plan.ErrTooFewNodes)
		switch {
		case done:
			time.Sleep(spreadFor)
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			wellAt = time.Now()
		case !mayPass || time.Since(wellAt) > min(briefTrouble, o.Patience):
			return err
		default:
			p.say("waiting: " + err.Error())
			time.Sleep(poll)
		}
	}
}

type etcdError struct{ error }

// A pursuit is one command's way to its goal.
type pursuit struct {
	*Operator
	goal plan.Goal
	said string
	// version is the layout's, and changed when it was first seen.
	version int64
	changed time.Time
}

func (p *pursuit) say(line string) {
	if line != p.said && line != plan.Moving {
		fmt.Fprintln(p.Out, line)
	}
	p.said = line
}

func (p *pursuit) advance(ctx context.Context) (done bool, err error) {
	s, err := p.Store.Read(ctx)
	if err != nil {
		return false, etcdError{err}
	}
	step, err := p.goal(s)
	switch {
	case err != nil:
		return false, err
	case step.IsDone():
		fmt.Fprintln(p.Out)
		return true, describe(p.Out, s)
	case step.Change == nil:
		return false, p.await(ctx, s, step)
	}
	next := s.Next()
	step.Change(next)
	_, written, err := p.Store.Write(ctx, s, next, nil)
	if err != nil {
		return false, etcdError{err}
	}
	if written {
		p.say(step.Says)
	}
	return false, nil
}

func (p *pursuit) await(ctx context.Context, s *layout.State, step plan.Step) error {
	if s.Version != p.version {
		p.version, p.changed = s.Version, time.Now()
	}
	if time.Since(p.changed) > p.Patience {
		return fmt.Errorf("still %s after %v; the nodes' logs may say why, and the same command takes it up again", step.Says, p.Patience)
	}
	p.say(step.Says)
	ctx, cancel := context.WithDeadline(ctx, p.changed.Add(p.Patience+poll))
	defer cancel()
	p.Store.AwaitChange(ctx, s)
	return nil
}
