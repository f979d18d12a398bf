// Package replication speaks Redis's replication protocol, as a primary and as a replica.
//
// A [Node] has a stream: the effects of its own writes or, on a replica, the
// bytes of its primary's stream unchanged. Each replica of the node is sent
// that by a [Feed]. docs/replication.md gives the guarantees.
package replication

import (
	"context"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/spool"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/randomid"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence"
)

// A Host is what a Node works with.
type Host struct {
	Keyspace *keyspace.Keyspace
	Store    *persistence.Store
	Settings *config.Store
	Log      *slog.Logger
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
	// NewApplier returns what runs the commands that come from the primary over socket.
	NewApplier func(socket net.Conn) Applier
	// SetLoading keeps clients from the keys, or lets them back.
	SetLoading func(loading bool)
	// SetPrimary calls Follow or, for the zero address, Promote. It and PauseWrites are for a failover, and get an exclusive transaction.
	SetPrimary  func(tx *keyspace.Tx, primary config.Address) (changed bool)
	PauseWrites func(tx *keyspace.Tx, paused bool)
	// WhenPauseEases returns nil, unless writes are paused. Call it inside a transaction.
	WhenPauseEases func() <-chan struct{}
}

// An Applier runs a primary's commands.
type Applier interface {
	// Prepare takes the units for Apply, and tells whether that needs the gate exclusively.
	Prepare(units []Unit) (exclusive bool)
	// Apply runs each unit atomically, and stops at what it cannot run. It does not leave the gate.
	Apply(tx *keyspace.Tx) error
	// Deliver sends subscribers what the units have published. Hold no lock.
	Deliver()
	Close()
}

// A Node is one server's part in replication.
type Node struct {
	host      Host
	relinked  chan struct{}
	transfers chan struct{} // has an element for each snapshot on its way

	// Requests read these without the lock.
	following, linkUp, halted atomic.Bool
	goodFeeds                 atomic.Int64

	// lock guards the fields below it, and the state of each feed and of the link.
	// It is taken under shard locks, so never held during I/O.
	lock lockorder.Mutex[lockorder.Sink]
	stream
	grown     sync.Cond // feeds wait on it for more of the stream
	feeds     []*Feed
	lastFed   time.Time     // when there last was a feed
	confirmed chan struct{} // closed at the next news for Wait; nil while nobody waits
	link      *link         // nil on a primary
	failover  *failover     // nil unless one is under way
	syncs     SyncCounts

	roleChanges int64
}

// New returns a node in the role that the settings give. A replica connects in Run.
func New(host Host) *Node {
	n := &Node{host: host, relinked: make(chan struct{}, 1), transfers: make(chan struct{}, maxTransfers), stream: newStream()}
	n.grown.L = &n.lock
	if primary := n.settings().ReplicaOf; primary.IsSet() {
		tx := host.Keyspace.NewTx()
		tx.Exclusively(func() { n.Follow(tx, primary) })
	}
	return n
}

func (n *Node) settings() *config.Settings { return n.host.Settings.Load() }

func (n *Node) folder() spool.Folder { return n.host.Store.Spool() }

func (n *Node) locked(do func()) {
	n.lock.Lock()
	defer n.lock.Unlock()
	do()
}

// Following reports whether the node is a replica. It changes only in exclusive transactions.
func (n *Node) Following() bool { return n.following.Load() }

// LinkUp reports whether a replica is receiving its primary's stream.
func (n *Node) LinkUp() bool { return n.linkUp.Load() }

// LacksReplicas reports whether min-replicas-to-write forbids writing.
func (n *Node) LacksReplicas() bool {
	s := n.settings()
	return s.MinReplicas > 0 && s.MaxReplicaLag > 0 && n.goodFeeds.Load() < s.MinReplicas
}

// Halt keeps the transaction in progress, and all later ones, from the replicas.
func (n *Node) Halt() { n.halted.Store(true) }

// Follow makes the node a replica of primary, and reports false if it already is
// one with a link that has not stopped. It needs an exclusive transaction.
//
// The primary must answer OK to the introduction, if there is one, before it is asked for anything.
func (n *Node) Follow(tx *keyspace.Tx, primary config.Address, introduction ...string) (changed bool) {
	tx.SetRole(true, nil)
	n.lock.Lock()
	defer n.lock.Unlock()
	if l := n.link; l != nil && l.primary.Equal(primary) && slices.Equal(l.introduction, introduction) && l.state != linkStopped {
		return false
	}
	n.setLink(newLink(n, primary, introduction))
	n.host.Log.Info("following a primary", "address", primary.Dialable())
	return true
}

// Promote makes the node a primary. It needs an exclusive transaction.
func (n *Node) Promote(tx *keyspace.Tx) {
	if !n.Following() {
		return
	}
	var sink func(keyspace.Effects)
	n.locked(func() {
		n.setLink(nil)
		n.branch(randomid.New())
		n.db, n.lastFed = noDB, time.Now()
		if n.backlog != nil {
			sink = n.record
		}
	})
	tx.SetRole(false, sink)
	n.host.Log.Info("now a primary")
}

// setLink needs the lock.
func (n *Node) setLink(l *link) {
	if n.link != nil {
		n.link.cancel()
	}
	n.link = l
	n.roleChanges++
	n.tellWaiters()
	n.following.Store(l != nil)
	n.linkUp.Store(false)
	signal(n.relinked)
}

// Run keeps up the link to the primary, carries out failovers and looks after the feeds, until ctx ends.
func (n *Node) Run(ctx context.Context) {
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(func() { every(ctx, time.Second, n.tendFeeds) })
	for ctx.Err() == nil {
		var l *link
		var f *failover
		n.locked(func() { l, f = n.link, n.failover })
		switch {
		case l != nil:
			runWithin(ctx, l.run, l.cancel)
		case f != nil:
			runWithin(ctx, func() { n.followSuccessor(f) }, f.cancel)
		}
		select {
		case <-ctx.Done():
		case <-n.relinked:
		}
	}
}
