package replication

import (
	"context"
	"errors"
	"slices"
)

// ErrDemoted ends a Wait on a primary that has become a replica.
var ErrDemoted = errors.New("the server has become a replica")

// A Mark is a place in a primary's stream.
type Mark struct{ roleChanges, offset int64 }

// LastWrite is the place after every write so far.
func (n *Node) LastWrite() (mark Mark) {
	n.locked(func() { mark = Mark{n.roleChanges, n.written} })
	return mark
}

// Confirmations counts the replicas that have acknowledged the stream up to mark.
func (n *Node) Confirmations(mark Mark) (count int64) {
	n.locked(func() { count = n.confirmations(mark) })
	return count
}

// Wait returns Confirmations as soon as that is at least wanted, or when ctx ends.
func (n *Node) Wait(ctx context.Context, mark Mark, wanted int64) (count int64, err error) {
	n.await(ctx, mark, func() bool {
		if n.roleChanges != mark.roleChanges {
			err = ErrDemoted
		}
		count = n.confirmations(mark)
		return count >= wanted || err != nil
	})
	return count, err
}

// Drain gives the replicas that are online shutdown-timeout to confirm the last write.
func (n *Node) Drain() {
	ctx, cancel := context.WithTimeout(context.Background(), seconds(n.settings().ShutdownTimeout))
	defer cancel()
	mark := n.LastWrite()
	var feeds []*Feed
	n.locked(func() {
		feeds = slices.DeleteFunc(slices.Collect(n.liveFeeds), func(f *Feed) bool { return f.state != online || f.Legacy || n.Following() })
	})
	n.await(ctx, mark, func() bool {
		feeds = slices.DeleteFunc(feeds, func(f *Feed) bool { return f.has(mark) })
		return !slices.ContainsFunc(feeds, func(f *Feed) bool { return f.ctx.Err() == nil })
	})
	for _, f := range feeds { // also one that has gone, perhaps to be promoted
		n.host.Log.Warn("stopping although a replica has not confirmed the last writes", "address", f.address())
	}
}

// await asks the replicas to acknowledge mark, and returns when done says so or ctx ends.
func (n *Node) await(ctx context.Context, mark Mark, done func() bool) {
	n.lock.Lock()
	defer n.lock.Unlock()
	for !done() && ctx.Err() == nil {
		n.askForAcks(mark)
		news := n.news()
		n.lock.Unlock()
		select {
		case <-news:
		case <-ctx.Done():
		}
		n.lock.Lock()
	}
}

// The methods below need the lock.

func (n *Node) confirmations(mark Mark) (count int64) {
	for f := range n.liveFeeds {
		if f.has(mark) {
			count++
		}
	}
	return count
}

func (f *Feed) has(mark Mark) bool {
	return f.state == online && !f.Legacy && f.acknowledged >= mark.offset
}

func (n *Node) askForAcks(mark Mark) {
	if n.backlog != nil && n.asked < mark.offset {
		n.extend(Command("REPLCONF", "GETACK", "*"))
		n.asked = n.offset
		for f := range n.liveFeeds {
			signal(f.hurried)
		}
	}
}

// news returns a channel that tellWaiters closes.
func (n *Node) news() <-chan struct{} {
	if n.confirmed == nil {
		n.confirmed = make(chan struct{})
	}
	return n.confirmed
}

func (n *Node) tellWaiters() {
	if n.confirmed != nil {
		close(n.confirmed)
		n.confirmed = nil
	}
}
