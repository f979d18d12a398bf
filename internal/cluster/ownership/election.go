package ownership

import (
	"context"
	"errors"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// candidacy is what a node knows of its own claim to be a primary.
type candidacy struct {
	// promisedUntil is the end of its last confirmation.
	promisedUntil time.Duration
	// stoodAt is the version from which it last tried to be promoted. Until there is a later one, that may yet succeed.
	stoodAt int64
	// vacancy is since when it has been free to act on a primary's absence.
	vacancy hold
	urged   int // calls of TakeOver in progress
}

// ticksPerRank is the head start of a replica with more data.
const ticksPerRank = 2

var errNotMyPrimary = errors.New("this node no longer takes the asker for its primary")

// confirm promises not to stand. It also vouches that this node has not been promoted since that epoch.
func (a *Agent) confirm(epoch int64, length time.Duration) error {
	a.lock.Lock()
	defer a.lock.Unlock()
	s := a.state
	shard := s.ShardOf(a.host.Self.Node)
	knowsBetter := s.Version >= epoch && (shard == nil || shard.Epoch != epoch)
	if knowsBetter || a.stoodAt == s.Version {
		return errNotMyPrimary
	}
	a.promisedUntil = max(a.promisedUntil, a.host.Clock.Now()+length)
	return nil
}

// standingOffset is negative for a replica that will not stand.
func (a *Agent) standingOffset() int64 {
	var urged, leaving bool
	a.locked(func() { urged, leaving = a.urged > 0, a.leaving > 0 })
	if leaving || !urged && !a.host.Server.MayStand() {
		return -1
	}
	return a.host.Server.Offset()
}

// stand takes the place of a primary that has neither a lease nor this replica's promise.
func (a *Agent) stand(ctx context.Context, s *layout.State, shard *layout.Shard) error {
	me := a.host.Self
	var unsettled, promised bool
	a.locked(func() { unsettled, promised = a.stoodAt == s.Version, a.host.Clock.Now() < a.promisedUntil })
	offset := a.standingOffset()
	if s.IsAlive(shard.Primary) || promised || !shard.HasSynced(me) || !s.IsAlive(me) || offset < 0 {
		a.locked(func() { a.vacancy = hold{} })
		if unsettled {
			return a.try(ctx, s, func(*layout.Layout) {})
		}
		return nil
	}
	ahead := a.countAhead(ctx, s, shard, offset)
	if a.vacantFor(shard) < ahead*ticksPerRank*a.tick() {
		return nil
	}
	free := a.beginStanding(s)
	if !free {
		return nil
	}
	return a.try(ctx, s, func(l *layout.Layout) { l.Promote(shard.ID, me, s.Candidates(shard)) })
}

// countAhead counts the candidates that have more data, or as much and an earlier place in the record.
func (a *Agent) countAhead(ctx context.Context, s *layout.State, shard *layout.Shard, offset int64) (ahead time.Duration) {
	isEarlier := true
	for _, rival := range s.Candidates(shard) {
		if rival == a.host.Self {
			isEarlier = false
			continue
		}
		reply, err := a.ask(ctx, s, rival, Request{Kind: TellOffset})
		if err == nil && (reply.Number > offset || reply.Number == offset && isEarlier) {
			ahead++
		}
	}
	return ahead
}

// vacantFor is the time since it was first called for the shard's present primary.
func (a *Agent) vacantFor(shard *layout.Shard) time.Duration {
	a.lock.Lock()
	defer a.lock.Unlock()
	now := a.host.Clock.Now()
	if !a.vacancy.isFor(shard.Epoch) {
		a.vacancy = hold{shard.Epoch, now}
	}
	return now - a.vacancy.since
}

// beginStanding fails if a confirmation or a later state has come meanwhile.
func (a *Agent) beginStanding(s *layout.State) (free bool) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.host.Clock.Now() < a.promisedUntil || a.state.Version != s.Version {
		return false
	}
	a.stoodAt = s.Version
	return true
}
