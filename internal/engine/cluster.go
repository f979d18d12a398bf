package engine

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/keyspace"
)

// A Member is what keeps a server in a cluster that etcd records. Any goroutine may call it.
type Member interface {
	// Answer is for another node's request. Like TakeOver and Leave, it may wait, so hold no lock.
	Answer(context.Context, ownership.Request) (ownership.Reply, error)
	// TakeOver makes this replica its shard's primary.
	TakeOver(context.Context) error
	// Leave gives a primary's place to a replica, if there is one, and refuses any until stay is called.
	Leave() (stay func())
	// Relay sends a message to the subscribers of every other node.
	Relay(channel, message []byte)
	Health() ownership.Health
}

// cluster is an engine's state as a node of one.
type cluster struct {
	// routes are nil outside a cluster. They change only under the exclusive gate.
	routes  atomic.Pointer[routes]
	member  atomic.Pointer[Member]
	flushes atomic.Int64
}

// routes are a view, with what admission needs of it.
type routes struct {
	*layout.View
	// open are the slots that are served as their primary, and copied those that a synced replica has.
	open, copied slot.Set
}

func newRoutes(view *layout.View) *routes {
	r := &routes{View: view}
	switch {
	case view.Term != nil:
		r.open = view.Mine.Slots.Without(view.Held)
	case view.Mine != nil && view.Mine.HasSynced(view.Self):
		r.copied = view.Mine.Slots
	}
	return r
}

func (e *Engine) setUpCluster() {
	settings := e.host.Settings.Load()
	if !settings.ClusterEnabled {
		e.idleChecks = checkSlot | checkScriptSlot
		return
	}
	e.keyspace.ArrangeBySlot()
	e.scripts.cache.KeepsSources = settings.UsesEtcd()
	self := layout.Process{Node: cmp.Or(settings.NodeID, e.runID), Run: e.runID}
	if settings.ClusterSingle {
		e.routes.Store(newRoutes(layout.Alone(self)))
	} else {
		e.routes.Store(newRoutes(&layout.View{State: layout.Unknown(), Self: self}))
	}
}

// View is nil outside a cluster. It holds for as long as the caller is inside the gate.
func (e *Engine) View() *layout.View {
	if r := e.routes.Load(); r != nil {
		return r.View
	}
	return nil
}

// SetMember is called once.
func (e *Engine) SetMember(m Member) { e.member.Store(&m) }

// Member is nil without etcd, and until the data has been loaded.
func (e *Engine) Member() Member {
	if m := e.member.Load(); m != nil {
		return *m
	}
	return nil
}

// Flushed must follow the emptying of a database, in the same transaction.
func (e *Engine) Flushed() {
	e.flushes.Add(1)
	e.InvalidateCaches()
}

// Flushes counts the calls of Flushed.
func (e *Engine) Flushes() int64 { return e.flushes.Load() }

// Assume gives the server its slots and its role. A replica introduces itself to its primary with those words. Hold no lock.
func (e *Engine) Assume(view *layout.View, introduction []string) {
	tx := e.keyspace.NewTx()
	tx.BeginExclusive()
	defer tx.Release()
	before, after := e.routes.Load(), newRoutes(view)
	e.routes.Store(after)
	tx.SetForeign(view.Foreign())
	if !view.Foreign().Without(before.Foreign()).IsEmpty() {
		e.InvalidateCaches() // of the keys that have left, this node will hear no more
	}
	if after.open != before.open || after.copied != before.copied || view.Held != before.Held || view.Fenced {
		e.redirectWaiters(after)
	}
	e.assumeRole(tx, before.View, view, introduction)
	if view.HandingOver != before.HandingOver {
		e.pauseForFailover(tx, view.HandingOver)
	}
	if !before.Held.IsEmpty() {
		e.easePause()
	}
}

func (e *Engine) assumeRole(tx *keyspace.Tx, before, view *layout.View, introduction []string) {
	if view.Term != before.Term {
		e.node.DropMembers()
	}
	switch {
	case view.Mine != nil && view.Mine.Primary.Node != view.Self.Node:
		if !e.node.Following() {
			e.unblockAllByRole()
		}
		primary := view.Node(view.Mine.Primary.Node)
		e.node.Follow(tx, primary.Address(e.host.Settings.Load().TLSReplication), introduction...)
	case view.Mine != nil || before.Mine != nil: // a spare's role is its operator's
		e.node.Promote(tx)
	}
	// A new shard's primary may have been another's replica. Its own replicas should not have to copy all that.
	if view.Term != nil && view.Term != before.Term && view.Mine.Slots.IsEmpty() && !e.WritesPaused() {
		tx.Flush()
		tx.Restate()
	}
}

// redirectWaiters sends on the clients that wait for a key, or listen to a shard channel, in a slot that has gone or may have.
func (e *Engine) redirectWaiters(routes *routes) {
	for _, s := range e.sessions.all() {
		if s.mail.inUse.Load() {
			s.mail.slotsChanged.Store(true)
			s.conn.Wake()
		}
		w := s.waiting.Load()
		if w == nil || w.placement == nowhere {
			continue
		}
		var refusal error = errClusterDown
		if slot := w.placement.slot(); routes.Term == nil || !routes.Mine.Slots.Has(slot) {
			refusal = s.redirection(routes, slot)
		} else if !routes.Fenced {
			continue
		}
		w.end(func(*Call) error { return refusal })
	}
}

// leaveMovedChannels unsubscribes the client from the shard channels that are no longer its node's.
func (c *Call) leaveMovedChannels() {
	s := c.Session
	changed := s.mail.slotsChanged.Swap(false)
	if !changed {
		return
	}
	mine := c.Engine.View().Mine
	for _, name := range s.Topics(ShardChannels) {
		if mine == nil || !mine.Slots.Has(slot.Of([]byte(name))) {
			c.Unsubscribe(ShardChannels, []byte(name))
			c.ConfirmSubscription(c.Engine.table.LeaveShardChannel.Name, ShardChannels, []byte(name))
		}
	}
}

// isOutOfCluster is true of a node that answers CLUSTERDOWN for its own slots, or has none.
func (e *Engine) isOutOfCluster() bool {
	view := e.View()
	switch {
	case view == nil:
		return false
	case view.Term != nil:
		return !view.Term.Lasts() || view.Overdue
	}
	return view.Mine == nil || view.Mine.Primary.Node == view.Self.Node
}
