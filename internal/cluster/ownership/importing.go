package ownership

import (
	"context"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// nearlyDone is how many bytes of changes may be left when the slots' requests are held.
const nearlyDone = 256 << 10

// tendSlots takes in the slots that are to move to this primary, or else removes the keys of those that are
// not its own. One loop does both, so that nothing is removed which has just arrived.
func (a *Agent) tendSlots(ctx context.Context) error {
	a.closeEndedExport()
	view := a.assume()
	switch {
	case view.Term == nil:
		return nil
	case a.host.Server.Offset() < 0: // the snapshot that it began to load as a replica would bring foreign keys back
		return nil
	case view.Move.To == view.Mine.ID && !view.Move.IsGivenUp():
		return a.attemptMove(ctx, view)
	case view.Version == a.cleanAt:
		return nil
	}
	if view.Mine.Slots != a.cleanFor {
		a.forewarnReplicas(ctx, view)
	}
	if a.assume() != view {
		return nil
	}
	if err := a.host.Server.RemoveForeign(ctx, view.Term); err == nil { // or else it is tried again, if there is still a need
		a.cleanAt, a.cleanFor = view.Version, view.Mine.Slots
	}
	return nil
}

// forewarnReplicas keeps them from telling their clients that keys are gone which have only moved.
func (a *Agent) forewarnReplicas(ctx context.Context, view *layout.View) {
	for _, replica := range view.Candidates(view.Mine) {
		_, _ = a.ask(ctx, view.State, replica, Request{Kind: Learn, About: view.Version}) // its own watch tells it soon anyway
	}
}

// attemptMove begins with a write, after which no earlier attempt can succeed.
func (a *Agent) attemptMove(ctx context.Context, view *layout.View) error {
	source := view.Shard(view.Move.From).Primary
	if !view.IsAlive(source) || !view.IsAlive(view.Self) {
		return nil
	}
	r := &reception{Agent: a, from: view, source: source, attempt: view.Version + 1}
	written, err := a.write(ctx, view.State, func(l *layout.Layout) { l.Move.Attempt = r.attempt })
	if !written {
		return err
	}
	if err = r.run(ctx); err == nil {
		a.host.Log.Info("slots have moved here", "slots", view.Move.Slots.String())
		return nil
	}
	if s := a.latest(); s.Move.Attempt == r.attempt {
		_ = a.try(ctx, s, func(l *layout.Layout) { l.FailAttempt(err) }) // or else the next attempt ends this one
	}
	// The pauses add up to more than a lease, so that a crash of the source does not use up the attempts.
	a.host.Clock.Sleep(ctx, time.Duration(view.Move.Failures+1)*a.tick(), nil)
	return err
}

// A reception is one attempt at a move, on the side that gains the slots.
type reception struct {
	*Agent
	from    *layout.View
	source  layout.Process
	attempt int64
	keys    Import
}

func (r *reception) run(ctx context.Context) error {
	if err := r.host.Server.RemoveForeign(ctx, r.from.Term); err != nil {
		return err
	}
	r.keys = r.host.Server.Import(r.from.Term)
	open := Open
	if r.from.Mine.Slots.IsEmpty() {
		open = OpenForEmpty
	}
	for _, step := range []func() error{
		func() error { return r.tell(ctx, open) },
		func() error { return r.fetchDownTo(ctx, nearlyDone) },
		func() error { return r.keys.Sync(ctx) },
		func() error { return r.fetchDownTo(ctx, nearlyDone) },
		func() error { r.beginHold(&r.forMove, r.attempt); return r.tell(ctx, Seal) },
		func() error { return r.fetchDownTo(ctx, 0) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return r.commit(ctx)
}

func (r *reception) askSource(ctx context.Context, kind Kind) (Reply, error) {
	return r.ask(ctx, r.from.State, r.source, Request{Kind: kind, About: r.attempt})
}

func (r *reception) tell(ctx context.Context, kind Kind) error {
	_, err := r.askSource(ctx, kind)
	return err
}

// fetchDownTo waits for this shard's replicas at each step, so that they keep the held requests waiting for little.
func (r *reception) fetchDownTo(ctx context.Context, left int64) error {
	for ctx.Err() == nil {
		if _, err := r.awaitReplicas(ctx); err != nil {
			return err
		}
		reply, err := r.askSource(ctx, Fetch)
		if err == nil {
			err = r.keys.Apply(ctx, reply.Data)
		}
		if err != nil || reply.Number != Copying && reply.Number <= left {
			return err
		}
	}
	return ctx.Err()
}

// awaitReplicas returns a state whose synced replicas all have what has been applied.
func (r *reception) awaitReplicas(ctx context.Context) (*layout.State, error) {
	const pausesPerTick = 10
	for ctx.Err() == nil {
		s, changed := r.current()
		if s.Move.Attempt != r.attempt || r.isToGiveUp(&r.forMove, r.attempt) {
			return nil, errAttemptEnded
		}
		synced := s.LedBy(r.host.Self).Synced
		if len(r.host.Server.AwaitReplicas(ctx, synced)) == len(synced) {
			return s, nil
		}
		r.host.Clock.Sleep(ctx, r.tick()/pausesPerTick, changed)
	}
	return nil, ctx.Err()
}

// commit takes the slots once every replica that could be promoted has their keys too.
func (r *reception) commit(ctx context.Context) error {
	for {
		s, err := r.awaitReplicas(ctx)
		if err == nil {
			err = r.keys.Finish()
		}
		if err != nil {
			return err
		}
		if written, err := r.write(ctx, s, (*layout.Layout).CompleteMove); written || err != nil {
			return err
		}
	}
}
