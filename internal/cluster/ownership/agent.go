package ownership

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// An Agent is one process's part in the protocol.
type Agent struct {
	host Host

	// assuming is held while the server takes a view, so that it gets them in order.
	assuming lockorder.Mutex[lockorder.Job]

	lock    lockorder.Mutex[lockorder.Leaf] // guards the rest, and is never held while waiting
	state   *layout.State
	changed chan struct{} // closed when state is replaced
	// revision is the latest of etcd's at which it was still the state.
	revision int64
	assumed  *layout.View
	leaving  int // calls of Leave in force
	tenancy
	authority
	candidacy
	holds
	troubles
	export runningExport

	// Each of these belongs to one of the loops.
	lags     map[layout.Process]lag
	rivalled int      // ticks in a row in which a process at another address has had this node's id
	cleanAt  int64    // the version by which no foreign key is left
	cleanFor slot.Set // the shard's slots then
}

// New returns an agent that does nothing until its Loops run.
func New(host Host) *Agent {
	a := &Agent{host: host, state: layout.Unknown(), changed: make(chan struct{})}
	a.assumed = a.view()
	return a
}

// Loops are to run side by side until their context ends. They are apart so that none can keep another waiting.
func (a *Agent) Loops() []func(context.Context) {
	return []func(context.Context){
		a.loop("cannot keep a lease in etcd", onTicks, a.keepLease),
		a.loop("cannot read the cluster's layout", atOnce, a.watch),
		a.loop("a replica does not confirm this primary", onTicks, func(ctx context.Context) error { return a.note(&a.confirming, a.gatherConfirmations(ctx)) }),
		a.loop("", onChanges, func(context.Context) error { a.assume(); return nil }),
		a.loop("cannot do this node's part in its shard", onChanges, func(ctx context.Context) error { return a.note(&a.governing, a.govern(ctx)) }),
		a.loop("cannot move slots", onChanges, a.tendSlots),
	}
}

// A pace says when a step that has succeeded is repeated. One that has failed waits for a tick.
type pace int

const (
	atOnce pace = iota
	onChanges
	onTicks
)

// tick leaves time for a renewal that goes unanswered, and another.
func (a *Agent) tick() time.Duration { return a.host.Lease / 4 }

func (a *Agent) loop(problem string, pace pace, step func(context.Context) error) func(context.Context) {
	return func(ctx context.Context) {
		var logged string
		for ctx.Err() == nil {
			began := a.host.Clock.Now()
			_, changed := a.current()
			err := step(ctx)
			if err == nil {
				logged = ""
			} else if err.Error() != logged && ctx.Err() == nil {
				logged = err.Error()
				a.host.Log.Warn(problem, "error", err)
			}
			if err != nil || pace == onTicks {
				changed = nil
			}
			if err != nil || pace != atOnce {
				a.host.Clock.Sleep(ctx, began+a.tick()-a.host.Clock.Now(), changed)
			}
		}
	}
}

func (a *Agent) locked(do func()) {
	a.lock.Lock()
	defer a.lock.Unlock()
	do()
}

// current also returns what is closed when there is a later state.
func (a *Agent) current() (s *layout.State, changed <-chan struct{}) {
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.state, a.changed
}

func (a *Agent) latest() *layout.State {
	s, _ := a.current()
	return s
}

var errOtherCluster = errors.New("etcd has lost this cluster, or has another of its name; going on as before")

// adopt ignores a state that is older than the one it has.
func (a *Agent) adopt(s *layout.State) error {
	a.lock.Lock()
	defer a.lock.Unlock()
	switch known := a.state; {
	case s.ID != known.ID && len(known.Shards) > 0:
		return errOtherCluster
	case s.ID != known.ID:
		a.joined = false
	case s.Version < known.Version, s.Version == known.Version && s.Revision <= a.revision:
		return nil
	case s.Version == known.Version && maps.Equal(s.Leases, known.Leases): // others use etcd too
		a.revision = s.Revision
		return nil
	}
	a.state, a.revision = s, s.Revision
	a.joined = a.joined || a.myRecord(s) != nil
	a.reviewTerm()
	close(a.changed)
	a.changed = make(chan struct{})
	return nil
}

func (a *Agent) refresh(ctx context.Context) error {
	s, err := a.host.Store.Read(ctx)
	if err != nil {
		return err
	}
	return a.adopt(s)
}

func (a *Agent) watch(ctx context.Context) error {
	s, err := a.host.Store.Read(ctx)
	if err == nil {
		err = a.adopt(s)
	}
	if err == nil {
		a.host.Store.AwaitChange(ctx, s)
	}
	return err
}

// write changes the layout, unless it has changed since from. Then there is a later state to judge by.
func (a *Agent) write(ctx context.Context, from *layout.State, change func(*layout.Layout)) (written bool, err error) {
	next := from.Next()
	change(next)
	return a.store(ctx, from, next, nil)
}

func (a *Agent) store(ctx context.Context, from *layout.State, next *layout.Layout, presence *Presence) (written bool, err error) {
	after, written, err := a.host.Store.Write(ctx, from, next, presence)
	if err != nil {
		return false, err
	}
	return written, a.adopt(after)
}

// try is write for a step that will be repeated anyway.
func (a *Agent) try(ctx context.Context, from *layout.State, change func(*layout.Layout)) error {
	_, err := a.write(ctx, from, change)
	return err
}

// myRecord is nil unless this process is its node's latest.
func (a *Agent) myRecord(s *layout.State) *layout.Node {
	if n := s.Node(a.host.Self.Node); n != nil && n.Run == a.host.Self.Run {
		return n
	}
	return nil
}

// govern makes the one change to the layout that is this node's to make next.
func (a *Agent) govern(ctx context.Context) error {
	s := a.latest()
	if a.myRecord(s) == nil {
		return nil
	}
	switch shard := s.ShardOf(a.host.Self.Node); {
	case shard == nil:
		return a.inherit(ctx, s)
	case shard.Primary == a.host.Self:
		return a.lead(ctx, s, shard)
	case shard.Primary.Node == a.host.Self.Node:
		return a.resume(ctx, s, shard)
	default:
		return a.stand(ctx, s, shard)
	}
}

func (a *Agent) lead(ctx context.Context, s *layout.State, shard *layout.Shard) error {
	if cause := a.whyGiveUpExport(s, shard); cause != nil {
		return a.try(ctx, s, func(l *layout.Layout) { l.FailAttempt(cause) })
	}
	if shard.Handover.To != "" {
		return a.handOver(ctx, s, shard)
	}
	return a.tendReplicas(ctx, s, shard)
}
