package peer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/util/sleep"
)

// The rest before questions are asked again doubles, from the first to the longest.
const firstRest, longestRest = time.Millisecond, 64 * time.Millisecond

var (
	errNotSent   = errors.New("the question has not been sent")
	errRestarted = errors.New("the key's primary has restarted, and no replica has taken its place")
)

// A round asks each of a caller's questions at most once. It goes by one view, so those of one key stay together and in order.
type round struct {
	view    *layout.View
	local   []*limit.Question
	parcels []*parcel
	// putOff have certainly not run, and their Err says why. left did not fit in their parcels, so they come after those.
	putOff, left []*limit.Question
}

// pursue gives each question its Answer or Err.
func (f *Forwarder) pursue(ctx context.Context, pending []*limit.Question) {
	for _, q := range pending {
		q.Err = errNotSent
	}
	for rest := firstRest; len(pending) > 0 && ctx.Err() == nil; {
		r := round{view: f.Node.View()}
		for _, q := range pending {
			r.assign(q)
		}
		f.play(ctx, &r)
		pending = append(r.putOff, r.left...)
		if len(r.putOff) > 0 {
			_ = sleep.For(ctx, rest) // the loop sees the context's end
			rest = min(2*rest, longestRest)
		}
	}
	for _, q := range pending {
		q.Err = fmt.Errorf("no node has decided in time: %w", q.Err)
	}
}

func (r *round) assign(q *limit.Question) {
	shard := r.view.Owner(slot.Of(q.Key))
	if shard == nil || shard.Primary == r.view.Self {
		r.local = append(r.local, q)
		return
	}
	if r.view.Node(shard.Primary.Node).Process() != shard.Primary || shard.Primary.Node == r.view.Self.Node {
		r.fail(q, errRestarted, r.mayFailOver(shard))
		return
	}
	i := slices.IndexFunc(r.parcels, func(p *parcel) bool { return p.shard == shard })
	if i < 0 {
		i, r.parcels = len(r.parcels), append(r.parcels, newParcel(shard))
	}
	if p := r.parcels[i]; p.isFull() {
		r.left = append(r.left, q)
	} else {
		p.add(q)
	}
}

func (r *round) mayFailOver(shard *layout.Shard) bool { return len(r.view.Candidates(shard)) > 0 }

func (r *round) fail(q *limit.Question, err error, asksAgain bool) {
	q.Err = err
	if asksAgain {
		r.putOff = append(r.putOff, q)
	}
}

func (f *Forwarder) play(ctx context.Context, r *round) {
	for _, p := range r.parcels {
		if l := f.linkTo(r.view.Node(p.shard.Primary.Node)); l != nil {
			l.post(p)
		} else {
			p.finish(errClosed)
		}
	}
	if len(r.local) > 0 {
		r.decideAt(ctx, f.Node)
	}
	for _, p := range r.parcels {
		r.collect(ctx, p)
	}
}

func (r *round) decideAt(ctx context.Context, node Node) {
	together := make([]limit.Question, len(r.local))
	for i, q := range r.local {
		together[i] = *q
	}
	_ = node.Decide(ctx, together) // each has its own error
	for i, q := range r.local {
		if *q = together[i]; engine.IsPutOff(q.Err) {
			r.putOff = append(r.putOff, q)
		}
	}
}

func (r *round) collect(ctx context.Context, p *parcel) {
	failure := p.await(ctx)
	for i, q := range p.questions {
		switch {
		case failure != nil:
			r.fail(q, r.blame(p.shard, failure), r.isWorthResending(p.shard, failure))
		case p.outcomes[i].err != nil:
			err := p.outcomes[i].err
			r.fail(q, r.blame(p.shard, err), engine.IsPutOff(err))
		default:
			q.Answer, q.Err = p.outcomes[i].answer, nil
		}
	}
}

// isWorthResending is false unless the parcel has certainly not been sent, and another node may soon have its slots.
func (r *round) isWorthResending(shard *layout.Shard, failure error) bool {
	if outage, is := errors.AsType[*outage](failure); is {
		return r.mayFailOver(shard) && time.Since(outage.since) < engine.LongestHold
	}
	return errors.Is(failure, errRetired)
}

func (r *round) blame(shard *layout.Shard, err error) error {
	return fmt.Errorf("%s: %w", r.view.Node(shard.Primary.Node).Name(), err)
}
