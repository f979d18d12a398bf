package ownership_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
)

const (
	lease = 2 * time.Second
	// latestExpiry is how often etcd looks for leases that have run out.
	latestExpiry = 500 * ms
)

type etcd struct {
	world *world
	state *layout.State
	// leaseEnds is indexed by lease, and has 0 for one that is gone.
	leaseEnds []time.Duration
	downUntil time.Duration
	watchers  []func()
	// meter is told of each request, and of the state in its reply.
	meter func(request string, reply *layout.State)
}

func (e *etcd) isDown() bool { return e.world.now < e.downUntil }

func (e *etcd) goDown(length time.Duration) {
	e.downUntil = max(e.downUntil, e.world.now+length)
	e.world.after(length, e.extendLeases)
}

// extendLeases is what a new leader does.
func (e *etcd) extendLeases() {
	for id, end := range e.leaseEnds {
		if end != 0 {
			e.extend(layout.Lease(id), lease+time.Second)
		}
	}
}

func (e *etcd) extend(id layout.Lease, length time.Duration) {
	end := e.world.now + length
	e.leaseEnds[id] = end
	e.world.after(length+pick(e.world.scheduler, 0, e.world.between(0, latestExpiry)), func() {
		if e.leaseEnds[id] == end && !e.isDown() {
			e.revoke(id)
		}
	})
}

func (e *etcd) revoke(id layout.Lease) {
	e.leaseEnds[id] = 0
	next := *e.state
	next.Leases = maps.Clone(next.Leases)
	maps.DeleteFunc(next.Leases, func(_ string, held layout.Lease) bool { return held == id })
	if len(next.Leases) < len(e.state.Leases) {
		e.world.step("etcd", "ends lease", int(id))
		e.publish(&next)
	}
}

func (e *etcd) publish(next *layout.State) {
	next.Revision++
	e.state = next
	for _, notify := range e.watchers {
		notify()
	}
	e.watchers = nil
}

func (e *etcd) compareAndSwap(writer layout.Process, from *layout.State, l *layout.Layout, presence *ownership.Presence) (written bool, err error) {
	before := e.state
	if from.Written != before.Written {
		return false, nil
	}
	next := &layout.State{Layout: l, Leases: before.Leases, Revision: before.Revision, Written: before.Revision + 1}
	if presence != nil {
		if e.leaseEnds[presence.Lease] == 0 {
			return false, errors.New("requested lease not found")
		}
		next.Leases = maps.Clone(before.Leases)
		next.Leases[presence.Run] = presence.Lease
	}
	e.publish(next)
	e.world.judgeChange(before, next, writer)
	return true, nil
}

// A store is one process's connection to etcd.
type store struct {
	*etcd
	name     string
	self     layout.Process
	caller   *actor
	address  address
	patience time.Duration
}

func request[R any](s *store, serve func() (R, error)) (R, error) {
	return exchange(s.world.network, s.caller, route{s.address, etcdAddress}, nil, s.patience, func(reply func(R, error)) {
		switch {
		case !s.isDown():
			reply(serve())
		case s.world.chance(0.1): // it was in the log of a member that comes back
			s.world.after(s.downUntil-s.world.now+ms, func() { reply(serve()) })
		}
	})
}

func (s *store) Read(context.Context) (*layout.State, error) {
	defer s.world.step(s.name, "has read", nil)
	return request(s, func() (*layout.State, error) {
		s.meter("read", s.state)
		return s.state, nil
	})
}

func (s *store) Write(_ context.Context, from *layout.State, next *layout.Layout, presence *ownership.Presence) (*layout.State, bool, error) {
	type outcome struct {
		after   *layout.State
		written bool
	}
	s.world.step(s.name, "writes version", int(next.Version))
	s.world.judgeAttempt(from, next)
	defer s.world.step(s.name, "has written, or failed to", nil)
	result, err := request(s, func() (outcome, error) {
		written, err := s.compareAndSwap(s.self, from, next, presence)
		if written {
			s.world.step("etcd", "takes the write of", s.name)
			s.meter("write", s.state)
		} else {
			s.meter("refused write", s.state)
		}
		return outcome{s.state, written}, err
	})
	return result.after, result.written, err
}

func (s *store) AwaitChange(_ context.Context, since *layout.State) {
	const rereadEvery = 10 * time.Second
	_, _ = exchange(s.world.network, s.caller, route{s.address, etcdAddress}, nil, rereadEvery, func(reply func(bool, error)) {
		s.meter("watch", nil)
		notify := func() { reply(true, nil) }
		switch {
		case s.isDown():
			s.world.after(s.downUntil-s.world.now, notify)
		case s.state.Revision > since.Revision:
			notify()
		default:
			giveUp := s.world.now + rereadEvery
			s.watchers = append(s.watchers, func() {
				if s.world.now < giveUp {
					notify()
				}
			})
		}
	})
}

func (s *store) Grant(_ context.Context, length time.Duration) (layout.Lease, error) {
	return request(s, func() (layout.Lease, error) {
		s.meter("grant", nil)
		id := layout.Lease(len(s.leaseEnds))
		s.leaseEnds = append(s.leaseEnds, 0)
		s.extend(id, length)
		return id, nil
	})
}

func (s *store) Renew(_ context.Context, id layout.Lease) (time.Duration, error) {
	return request(s, func() (time.Duration, error) {
		s.meter("renewal", nil)
		if s.world.now >= s.leaseEnds[id] {
			return 0, ownership.ErrLeaseGone
		}
		s.extend(id, lease)
		return lease, nil
	})
}

func (s *store) Revoke(_ context.Context, id layout.Lease) error {
	_, err := request(s, func() (bool, error) {
		s.revoke(id)
		return true, nil
	})
	return err
}

// shardIndex stands in for a shard's id, which is random.
func shardIndex(s *layout.State, id string) int {
	return slices.IndexFunc(s.Shards, func(shard layout.Shard) bool { return shard.ID == id })
}
