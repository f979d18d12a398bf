package ownership

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// authority is why a primary may serve.
type authority struct {
	// term is nil unless the state names this process as a primary, in epoch.
	term  *layout.Term
	epoch int64
	// confirmed says until when each replica has promised not to stand.
	confirmed map[layout.Process]time.Duration
	// proposed are replicas that a write from the version proposedAt may yet record as synced.
	proposed   []layout.Process
	proposedAt int64
}

// reviewTerm must follow each change to what the term rests on, and needs the lock. A term
// that is over is left to run out, so that requests from before a handover are still answered.
func (a *Agent) reviewTerm() {
	shard := a.state.LedBy(a.host.Self)
	switch {
	case shard == nil:
		a.authority = authority{}
		return
	case shard.Epoch != a.epoch:
		a.authority = authority{term: &layout.Term{Now: a.host.Clock.Now}, epoch: shard.Epoch, confirmed: map[layout.Process]time.Duration{}}
	case a.state.Version > a.proposedAt:
		a.proposed = nil
	}
	confirmed := layout.Forever
	for _, replica := range a.counted() {
		confirmed = min(confirmed, a.confirmed[replica])
	}
	a.term.SetEnd(max(confirmed, a.leasedUntil()))
}

// counted are all who could be promoted in this primary's place. It needs the lock.
func (a *Agent) counted() []layout.Process {
	if a.term == nil {
		return nil
	}
	return slices.Concat(a.state.LedBy(a.host.Self).Synced, a.proposed)
}

// gatherConfirmations keeps the term going without etcd. It stops at the first replica that fails, and
// starts with that one next time. The others' promises are of no use meanwhile, and would only keep them from standing.
func (a *Agent) gatherConfirmations(ctx context.Context) error {
	a.lock.Lock()
	s, epoch, replicas := a.state, a.epoch, a.counted()
	slices.SortStableFunc(replicas, func(p, q layout.Process) int { return cmp.Compare(a.confirmed[p], a.confirmed[q]) })
	a.lock.Unlock()
	for _, replica := range replicas {
		asked := a.host.Clock.Now()
		if _, err := a.ask(ctx, s, replica, Request{Kind: Confirm, About: epoch, Length: a.host.Lease}); err != nil {
			return err
		}
		a.locked(func() {
			if a.epoch == epoch {
				a.confirmed[replica] = asked + trusted(a.host.Lease)
				a.reviewTerm()
			}
		})
	}
	return nil
}
