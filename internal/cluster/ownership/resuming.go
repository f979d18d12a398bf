package ownership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// leasesOfGrace is how long a primary that has restarted leaves its place to replicas that may have later data.
const leasesOfGrace = 5

// resume finds a primary for a shard whose primary was this node, before it restarted.
func (a *Agent) resume(ctx context.Context, s *layout.State, shard *layout.Shard) error {
	mayBeAhead := func(p layout.Process) bool { return s.Node(p.Node).Run == p.Run || !s.IsUp(p.Node) }
	if slices.ContainsFunc(shard.Synced, mayBeAhead) && a.vacantFor(shard) < leasesOfGrace*a.host.Lease {
		return nil
	}
	heir, err := a.findHeir(ctx, s, shard)
	if err != nil {
		return fmt.Errorf("this primary has come back empty, and waits for a replica that may have its keys: %w", err)
	}
	return a.try(ctx, s, func(l *layout.Layout) { l.Promote(shard.ID, heir, nil) })
}

// findHeir prefers this node, unless it has come back empty and would wipe a replica. One that is
// not synced may still have most of the keys, so it counts too, once those that are have none.
func (a *Agent) findHeir(ctx context.Context, s *layout.State, shard *layout.Shard) (layout.Process, error) {
	if shard.Slots.IsEmpty() || a.occupiedIn(shard) > 0 {
		return a.host.Self, nil
	}
	var synced, others []layout.Process
	for _, id := range shard.Replicas {
		switch replica := s.Node(id).Process(); {
		case shard.HasSynced(replica):
			synced = slices.Insert(synced, 0, replica) // its keys are later than any that were loaded from a file
		case slices.ContainsFunc(shard.Synced, func(p layout.Process) bool { return p.Node == id }):
			synced = append(synced, replica)
		default:
			others = append(others, replica)
		}
	}
	for _, replicas := range [][]layout.Process{synced, others} {
		if holder, found, err := a.findHolder(ctx, s, replicas); found || err != nil {
			return holder, err
		}
	}
	return a.host.Self, nil
}

// findHolder returns the first replica that has keys. It fails if there is none, but one has not said so.
func (a *Agent) findHolder(ctx context.Context, s *layout.State, replicas []layout.Process) (holder layout.Process, found bool, doubt error) {
	for _, replica := range replicas {
		if !s.IsAlive(replica) {
			doubt = fmt.Errorf("%s is down; start it again, or remove it", s.Node(replica.Node).Name())
			continue
		}
		reply, err := a.ask(ctx, s, replica, Request{Kind: TellSlots, About: s.Version})
		if err == nil && reply.Number > 0 {
			return replica, true, nil
		}
		doubt = cmp.Or(doubt, err)
	}
	return holder, false, doubt
}

func (a *Agent) countOccupied(ctx context.Context, version int64) (int64, error) {
	s, err := a.catchUp(ctx, version)
	if err != nil {
		return 0, err
	}
	shard := s.ShardOf(a.host.Self.Node)
	if shard == nil {
		return 0, errors.New("it is in no shard")
	}
	count := a.occupiedIn(shard)
	if a.host.Server.Offset() < 0 {
		return 0, errors.New("it is loading its keys, or stopping")
	}
	return count, nil
}

func (a *Agent) occupiedIn(shard *layout.Shard) int64 {
	return int64(a.host.Server.Contents().Occupied.Within(shard.Slots).Len())
}
