package member

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/peer"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/keyspace"
)

// A server is an engine as the protocol sees it.
type server struct {
	engine *engine.Engine
	relay  *peer.Relay
	// ownIP is found once, by the one goroutine that asks for the place.
	ownIP string
	// tap is the export that the keyspace gives its effects to.
	tap atomic.Pointer[export]
}

func (s *server) settings() *config.Settings { return s.engine.Host().Settings.Load() }

func (s *server) Place(ctx context.Context) (_ layout.Place, err error) {
	settings := s.settings()
	if settings.ClusterIP == "" && s.ownIP == "" {
		s.ownIP, err = findOwnIP(ctx, settings)
	}
	return layout.Announced(settings, s.ownIP), err
}

func (s *server) Contents() (contents layout.Contents) {
	tx := s.engine.Keyspace().NewTx()
	tx.Begin(keyspace.AllShards)
	defer tx.Release()
	for n := range slot.Count {
		if tx.CountInSlot(n) > 0 {
			contents.Occupied.Add(n)
		}
	}
	contents.HasKeys = !contents.Occupied.IsEmpty()
	contents.Following = s.engine.Node().Following() && s.engine.View().Mine == nil
	return contents
}

func (s *server) Assume(view *layout.View) {
	var introduction []string
	if shard := view.Mine; shard != nil {
		introduction = []string{"CL.PEER", "FOLLOW", shard.Primary.Run, strconv.FormatInt(shard.Epoch, 10), view.Self.Run}
	}
	// A primary without a lease may only be cut off from etcd, and still have subscribers.
	s.relay.SendTo(slices.DeleteFunc(slices.Clone(view.Nodes), func(n layout.Node) bool {
		return n.ID == view.Self.Node || !view.IsAlive(n.Process()) && view.ShardOf(n.ID) == nil
	}))
	s.engine.Assume(view, introduction)
}

func (s *server) Offset() int64 {
	if s.engine.Loading() || s.engine.Stopped() {
		return -1
	}
	return s.engine.Node().Status().Offset
}

func (s *server) LinkFailure() error {
	if link := s.engine.Node().Status().Link; link != nil && !link.Transferring {
		return link.Failure
	}
	return nil
}

func (s *server) MayStand() bool { return !s.settings().NoFailover }

func (s *server) Progress(replica layout.Process) (length, acknowledged int64) {
	status := s.engine.Node().Status()
	for _, feed := range status.Replicas {
		if feed.Run == replica.Run && feed.Online {
			return status.Offset, feed.Offset
		}
	}
	return status.Offset, -1
}

func (s *server) AwaitReplicas(ctx context.Context, replicas []layout.Process) []layout.Process {
	if len(replicas) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.settings().Lease()/4)
	defer cancel()
	var runs []string
	for _, replica := range replicas {
		runs = append(runs, replica.Run)
	}
	caughtUp := s.engine.Node().AwaitRuns(ctx, runs)
	return slices.DeleteFunc(slices.Clone(replicas), func(p layout.Process) bool { return !slices.Contains(caughtUp, p.Run) })
}

var errInterrupted = errors.New("a pause, or a change of role or slots, has interrupted the removal of other shards' keys")

func (s *server) RemoveForeign(ctx context.Context, term *layout.Term) error {
	e, began := s.engine, s.engine.View()
	done := began.Term == term && e.Keyspace().NewTx().RemoveForeign(func() bool {
		return ctx.Err() == nil && e.IsInTerm(term) && !e.WritesPaused() && e.View().Mine.Slots == began.Mine.Slots
	})
	_ = e.Store().Commit() // a failing disk shows elsewhere, and keys that come back are removed again
	if !done {
		return errInterrupted
	}
	return nil
}
