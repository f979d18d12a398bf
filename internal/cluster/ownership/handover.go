package ownership

import (
	"context"
	"errors"
	"slices"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// handOver gives this primary's place to the replica that the layout asks for, or else withdraws the request.
func (a *Agent) handOver(ctx context.Context, s *layout.State, shard *layout.Shard) error {
	successor := s.Node(shard.Handover.To).Process()
	if a.isConnecting(s, shard, successor) {
		return a.tendReplicas(ctx, s, shard) // until it has a link, or no longer counts as synced
	}
	synced, err := a.prepareHandover(ctx, s, shard, successor)
	if err != nil {
		a.host.Log.Warn("giving up a handover", "cause", err)
		return a.try(ctx, s, func(l *layout.Layout) { l.Shard(shard.ID).Handover = layout.Handover{} })
	}
	if !slices.Contains(synced, successor) {
		return nil // with the requests held, it may catch up in the next round
	}
	a.locked(func() {
		if a.leaving == 0 {
			synced = append(synced, a.host.Self) // it has just what its successor has
		}
	})
	return a.try(ctx, s, func(l *layout.Layout) { l.Promote(shard.ID, successor, synced) })
}

// isConnecting is true of a successor that is synced, but not worth holding requests for yet.
// To give up at once would let a stopping primary leave it to stand without the latest writes.
func (a *Agent) isConnecting(s *layout.State, shard *layout.Shard, successor layout.Process) bool {
	var holding bool
	a.locked(func() { holding = a.forHandover.isFor(shard.Handover.Asked) })
	_, acknowledged := a.host.Server.Progress(successor)
	return acknowledged < 0 && !holding && slices.Contains(s.Candidates(shard), successor)
}

// prepareHandover holds the shard's requests, and returns the replicas that have every write.
func (a *Agent) prepareHandover(ctx context.Context, s *layout.State, shard *layout.Shard, successor layout.Process) ([]layout.Process, error) {
	asked := shard.Handover.Asked
	switch {
	case !slices.Contains(s.Candidates(shard), successor):
		return nil, errors.New("the replica is not synced")
	case a.isToGiveUp(&a.forHandover, asked):
		return nil, errors.New("the replica has not caught up within cluster-lease")
	}
	if _, err := a.ask(ctx, s, successor, Request{Kind: Expect, About: asked}); err != nil {
		return nil, err
	}
	if view := a.beginHold(&a.forHandover, asked); !view.HandingOver || !view.IsPrimaryIn(shard.Epoch) {
		return nil, errors.New("the layout has changed")
	}
	return a.host.Server.AwaitReplicas(ctx, s.Candidates(shard)), nil
}

// expect has a replica hold the requests that its primary is about to send to it.
func (a *Agent) expect(ctx context.Context, asked int64) error {
	s, err := a.catchUp(ctx, asked)
	if err != nil {
		return err
	}
	var leaving bool
	a.locked(func() { leaving = a.leaving > 0 })
	switch shard := s.ShardOf(a.host.Self.Node); {
	case leaving:
		return errors.New("it is stopping")
	case shard == nil || shard.Handover != layout.Handover{To: a.host.Self.Node, Asked: asked}:
		return errors.New("it knows of no such handover")
	}
	a.beginHold(&a.forHandover, asked)
	return nil
}

// leasesForHandover bounds the wait of whoever has asked for one.
const leasesForHandover = 4

// steer repeats a step at each change and tick, until it is done, fails or has taken too long.
func (a *Agent) steer(ctx context.Context, step func(*layout.State) (done bool, err error)) error {
	for began := a.host.Clock.Now(); ctx.Err() == nil; {
		s, changed := a.current()
		if done, err := step(s); done || err != nil {
			a.assume()
			return err
		}
		if a.host.Clock.Now()-began > leasesForHandover*a.host.Lease {
			return errors.New("the primary has not given way in time")
		}
		a.host.Clock.Sleep(ctx, a.tick(), changed)
	}
	return ctx.Err()
}

// ErrUnsynced is why a replica may not be promoted.
var ErrUnsynced = errors.New("this replica has not synced with its primary")

// TakeOver returns when this replica has become the primary: by a handover or, if its primary is silent, by standing.
func (a *Agent) TakeOver(ctx context.Context) error {
	me := a.host.Self
	a.locked(func() { a.urged++ })
	defer a.locked(func() { a.urged-- })
	asked := false
	return a.steer(ctx, func(s *layout.State) (done bool, err error) {
		switch shard := s.ShardOf(me.Node); {
		case s.LedBy(me) != nil:
			return true, nil
		case shard == nil || !shard.HasSynced(me):
			return true, ErrUnsynced
		case shard.Handover.To != "" || !s.IsAlive(shard.Primary):
		case asked:
			return true, errors.New("the primary has not given way; its log says why")
		default:
			asked, err = a.write(ctx, s, func(l *layout.Layout) { l.AskHandover(me.Node) })
		}
		return false, err
	})
}

// Leave is for a server that is about to stop. A primary offers its place to each synced
// replica in turn. Until Stay is called, the node takes no other's place.
func (a *Agent) Leave(ctx context.Context) (handedOver bool, err error) {
	a.locked(func() { a.leaving++ })
	var wasPrimary bool
	var offered []layout.Process
	err = a.steer(ctx, func(s *layout.State) (done bool, err error) {
		shard := s.LedBy(a.host.Self)
		if shard == nil {
			handedOver = wasPrimary
			mine := s.ShardOf(a.host.Self.Node)
			return mine == nil || mine.Handover.To != a.host.Self.Node, nil
		}
		wasPrimary = true
		rest := slices.DeleteFunc(s.Candidates(shard), func(p layout.Process) bool { return slices.Contains(offered, p) })
		if shard.Handover.To != "" || len(rest) == 0 {
			return shard.Handover.To == "", nil
		}
		written, err := a.write(ctx, s, func(l *layout.Layout) { l.AskHandover(rest[0].Node) })
		if written {
			offered = append(offered, rest[0])
		}
		return false, err
	})
	return handedOver, err
}

// Stay undoes Leave, for a server that has not stopped after all.
func (a *Agent) Stay() { a.locked(func() { a.leaving-- }) }
