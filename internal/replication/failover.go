package replication

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/keyspace"
)

// The states of a failover, in the words of INFO.
const (
	NoFailover = "no-failover"
	catchingUp = "waiting-for-sync"
	switching  = "failover-in-progress"
)

// Reasons not to begin a failover, in Redis's words.
const (
	errFailingOver   refusal = "FAILOVER already in progress."
	errNotPrimary    refusal = "FAILOVER is not valid when server is a replica."
	errNoReplicas    refusal = "FAILOVER requires connected replicas."
	errBlindForce    refusal = "FAILOVER with force option requires both a timeout and target HOST and IP."
	errUnknownTarget refusal = "FAILOVER target HOST and PORT is not a replica."
	errOfflineTarget refusal = "FAILOVER target replica is not online."
)

// FailoverOptions say to whom a primary hands its role.
type FailoverOptions struct {
	// Target is nil for the first replica to have every write.
	Target *config.Address
	// Timeout, unless it is 0, gives the failover up if no replica has been asked to take over by then. With Force, it ends the wait instead.
	Timeout time.Duration
	Force   bool
}

// A failover pauses writes, waits until a replica has them all, and then asks it to become the primary as
// the node connects to follow it. The pause ends with the answer.
type failover struct {
	FailoverOptions
	// ctx ends in the exclusive transaction that ends the failover.
	ctx    context.Context
	cancel context.CancelFunc
	// asked is set, in an exclusive transaction, before the replica is first asked to take over.
	asked bool
	// unanswered means that the replica may have taken over, on a connection that then broke. Only the link uses it.
	unanswered bool
}

// FailingOver reports whether a failover is under way. That changes only in exclusive transactions.
func (n *Node) FailingOver() bool { return n.currentFailover() != nil }

func (n *Node) currentFailover() (f *failover) {
	n.locked(func() { f = n.failover })
	return f
}

// BeginFailover needs an exclusive transaction. The rest happens in Run.
func (n *Node) BeginFailover(tx *keyspace.Tx, options FailoverOptions) (err error) {
	n.locked(func() { err = n.checkFailover(options) })
	if err != nil {
		return err
	}
	f := &failover{FailoverOptions: options}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	n.locked(func() { n.failover = f })
	if f.Timeout > 0 && !f.Force {
		timer := time.AfterFunc(f.Timeout, func() { n.giveUpUnlessAsked(f) })
		context.AfterFunc(f.ctx, func() { timer.Stop() })
	}
	n.host.PauseWrites(tx, true)
	n.host.Log.Info("failing over; writes are paused")
	signal(n.relinked)
	return nil
}

// AbortFailover makes the node a primary that takes writes again. It needs an exclusive transaction.
func (n *Node) AbortFailover(tx *keyspace.Tx) (wasFailingOver bool) {
	if !n.FailingOver() {
		return false
	}
	n.endFailover(tx, errors.New("FAILOVER ABORT"))
	return true
}

// endFailover needs an exclusive transaction.
func (n *Node) endFailover(tx *keyspace.Tx, failure error) {
	n.locked(func() {
		n.failover.cancel()
		n.failover = nil
	})
	if failure == nil {
		n.host.Log.Info("the failover is complete")
	} else {
		n.host.Log.Warn("giving up the failover", "cause", failure)
		n.host.SetPrimary(tx, config.Address{})
	}
	n.host.PauseWrites(tx, false)
}

// step runs do in an exclusive transaction, unless the failover has ended.
func (n *Node) step(f *failover, do func(*keyspace.Tx)) {
	tx := n.host.Keyspace.NewTx()
	tx.Exclusively(func() {
		if f.ctx.Err() == nil {
			do(tx)
		}
	})
}

func (n *Node) giveUpUnlessAsked(f *failover) {
	n.step(f, func(tx *keyspace.Tx) {
		if !f.asked {
			n.endFailover(tx, errors.New("no replica was ready within the timeout"))
		}
	})
}

// commitToAsking fails if the failover has ended.
func (n *Node) commitToAsking(f *failover) error {
	n.step(f, func(*keyspace.Tx) { f.asked = true })
	return f.ctx.Err()
}

// followSuccessor returns when the node has become a replica, or the failover has ended.
func (n *Node) followSuccessor(f *failover) {
	var mark Mark
	n.step(f, func(*keyspace.Tx) { mark = n.markForSuccessor() }) // the transaction that began it may have written more
	successor, err := n.awaitSuccessor(f, mark)
	n.step(f, func(tx *keyspace.Tx) {
		if err != nil {
			n.endFailover(tx, err)
			return
		}
		n.host.SetPrimary(tx, successor)
	})
}

// markForSuccessor is past all that has been acknowledged, so that a replica which has died since cannot qualify.
func (n *Node) markForSuccessor() Mark {
	n.lock.Lock()
	defer n.lock.Unlock()
	if n.backlog != nil {
		n.extend(Command("PING"))
	}
	return Mark{n.roleChanges, n.offset}
}

func (n *Node) awaitSuccessor(f *failover, mark Mark) (config.Address, error) {
	ctx := f.ctx
	if f.Force {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.Timeout)
		defer cancel()
	}
	var successor *Feed
	n.await(ctx, mark, func() bool {
		candidates := n.candidates(f.Target)
		if i := slices.IndexFunc(candidates, func(feed *Feed) bool { return feed.has(mark) }); i >= 0 {
			successor = candidates[i]
		}
		return successor != nil || len(candidates) == 0 && !f.Force // no new replica is let in
	})
	switch {
	case successor != nil:
		return successor.announced(), nil
	case f.Force:
		return *f.Target, nil
	}
	return config.Address{}, errors.New("the replica has gone")
}

// settleFailover takes the outcome of the link's request that its primary take over.
func (n *Node) settleFailover(f *failover, err error) {
	answer, isAnswer := errors.AsType[refusal](err)
	switch {
	case isAnswer && f.unanswered && answer.isFromPrimary():
		err = nil
	case err != nil && f.unanswered:
		return // to take writes again could make two primaries
	case err != nil && !isAnswer && f.Force:
		return
	}
	n.step(f, func(tx *keyspace.Tx) { n.endFailover(tx, err) })
}

// The methods below need the lock.

func (n *Node) checkFailover(options FailoverOptions) error {
	candidates := n.candidates(options.Target)
	switch {
	case n.failover != nil:
		return errFailingOver
	case n.Following():
		return errNotPrimary
	case len(n.candidates(nil)) == 0:
		return errNoReplicas
	case options.Force && (options.Timeout == 0 || options.Target == nil):
		return errBlindForce
	case len(candidates) == 0:
		return errUnknownTarget
	case options.Target != nil && candidates[0].state != online:
		return errOfflineTarget
	}
	return nil
}

// candidates are the replicas at target, or without one, all that have said where they listen.
func (n *Node) candidates(target *config.Address) (feeds []*Feed) {
	for f := range n.liveFeeds {
		if !f.OnlySnapshot && !f.Legacy && f.Port > 0 && (target == nil || target.Equal(f.announced())) {
			feeds = append(feeds, f)
		}
	}
	return feeds
}

func (n *Node) failoverState() string {
	switch {
	case n.failover == nil:
		return NoFailover
	case n.link == nil:
		return catchingUp
	}
	return switching
}
