package ownership

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// tenancy is what an agent knows of its lease.
type tenancy struct {
	lease layout.Lease
	// leaseEnd is before etcd can have let the lease run out.
	leaseEnd time.Duration
	// joined means that this process has been in the layout.
	joined bool
	// trouble is why the last renewal failed, or nil.
	trouble error
}

// trusted allows for another machine's clock running faster than this one's.
func trusted(length time.Duration) time.Duration { return length * 9 / 10 }

var (
	errRemoved   = errors.New("this node has been removed, or another process has its id; it joins again only after a restart")
	errIDIsTaken = errors.New("waiting for the lease of another process with this node's id, such as the one before a restart")
	errCopied    = errors.New("another node has this one's id, so its data folder must have been copied; this one will not join")
)

// ticksOfRivalry outlast the lease of a process that has ended. A copy that went on waiting would take over, with old keys, at the original's next restart.
const ticksOfRivalry = 20

func (a *Agent) keepLease(ctx context.Context) error {
	lease, err := a.renew(ctx)
	if err == nil {
		err = a.join(ctx, lease)
	} else if a.rivalled < ticksOfRivalry {
		a.rivalled = 0 // an election in etcd prolongs every lease
	}
	a.locked(func() { a.trouble = err })
	return err
}

func (a *Agent) renew(ctx context.Context) (lease layout.Lease, err error) {
	a.locked(func() { lease = a.lease })
	if lease == 0 {
		if lease, err = a.host.Store.Grant(ctx, a.host.Lease); err != nil {
			return 0, err
		}
	}
	asked := a.host.Clock.Now()
	length, err := a.host.Store.Renew(ctx, lease)
	a.lock.Lock()
	defer a.lock.Unlock()
	switch {
	case errors.Is(err, ErrLeaseGone):
		a.lease, a.leaseEnd = 0, 0
	case err == nil:
		a.lease, a.leaseEnd = lease, asked+trusted(length)
	}
	a.reviewTerm()
	return lease, err
}

// join records the process with its lease, and whatever has changed of its node. A lease is only ever
// recorded together with a new layout, so a write that counts on its absence cannot succeed afterwards.
func (a *Agent) join(ctx context.Context, lease layout.Lease) error {
	const tries = 4 // many nodes may be joining
	for range tries {
		var s *layout.State
		var joined bool
		a.locked(func() { s, joined = a.state, a.joined })
		record, err := a.describe(ctx, s, joined)
		if err != nil {
			return err
		}
		if old := s.Node(record.ID); old != nil && *old == record && s.Leases[record.Run] == lease {
			return nil
		}
		next := s.Next()
		next.ID = cmp.Or(next.ID, record.Run)
		if next.Node(record.ID) == nil {
			next.Nodes = append(next.Nodes, record)
		}
		*next.Node(record.ID) = record
		written, err := a.store(ctx, s, next, &Presence{record.Run, lease})
		if written || err != nil {
			return err
		}
	}
	return nil
}

// describe gives the node's record as it should be.
func (a *Agent) describe(ctx context.Context, s *layout.State, joined bool) (layout.Node, error) {
	record, mine := layout.Node{ID: a.host.Self.Node}, a.myRecord(s)
	if old := s.Node(record.ID); old != nil {
		record = *old
	}
	place, err := a.host.Server.Place(ctx)
	switch {
	case mine == nil && joined:
		return record, errRemoved
	case a.rivalled >= ticksOfRivalry:
		return record, errCopied
	case mine == nil && s.IsUp(record.ID):
		if place.Name() != record.Name() {
			a.rivalled++
		}
		return record, errIDIsTaken
	}
	record.Run, record.Place, record.Trouble = a.host.Self.Run, place, a.lastingTrouble()
	if mine == nil || s.ShardOf(record.ID) == nil {
		record.Contents = reviewContents(record.Contents, a.host.Server.Contents(), s)
	}
	return record, err
}

// reviewContents spares etcd a write for each slot whose last key expires.
func reviewContents(recorded, found layout.Contents, s *layout.State) layout.Contents {
	switch {
	case len(s.Shards) > 0 || found.Following:
		return layout.Contents{HasKeys: found.HasKeys, Following: found.Following}
	case found.HasKeys && found.Occupied.Without(recorded.Occupied).IsEmpty():
		return recorded
	}
	return found
}

// inherit gives an empty spare the place of a replica that had its address, and lost its data folder.
func (a *Agent) inherit(ctx context.Context, s *layout.State) error {
	me := a.myRecord(s)
	i := slices.IndexFunc(s.Nodes, func(n layout.Node) bool {
		shard := s.ShardOf(n.ID)
		isPrimary := shard != nil && shard.Primary.Node == n.ID
		return n.ID != me.ID && n.Name() == me.Name() && !s.IsUp(n.ID) && !isPrimary
	})
	if i < 0 || me.HasKeys || me.Following || me.Drained || !s.IsUp(me.ID) {
		return nil
	}
	return a.try(ctx, s, func(l *layout.Layout) {
		if shard := l.ShardOf(s.Nodes[i].ID); shard != nil {
			shard.Replicas = append(shard.Replicas, me.ID)
		}
		l.Forget(s.Nodes[i].ID)
	})
}

// Quit gives the lease up, so that nobody need wait for its end. The server must have stopped, and the Loops too.
func (a *Agent) Quit(ctx context.Context) error {
	if a.export.Export != nil {
		a.export.Close()
	}
	if a.lease == 0 {
		return nil
	}
	return a.host.Store.Revoke(ctx, a.lease)
}

// Health is how a node stands with etcd.
type Health struct {
	// HasLease is false while the node is cut off from etcd.
	HasLease bool
	// Trouble is why the last renewal failed, or nil.
	Trouble error
}

// Health waits for nothing.
func (a *Agent) Health() Health {
	a.lock.Lock()
	defer a.lock.Unlock()
	return Health{a.host.Clock.Now() < a.leasedUntil(), a.trouble}
}

// leasedUntil needs the lock. A lease counts only once a state shows it: the layout may have changed before.
func (a *Agent) leasedUntil() time.Duration {
	if a.state.Leases[a.host.Self.Run] != a.lease {
		return 0
	}
	return a.leaseEnd
}
