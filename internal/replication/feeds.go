package replication

import (
	"time"

	"github.com/cellserver/cellserver/internal/config"
)

// tendFeeds runs once a second.
func (n *Node) tendFeeds() {
	settings, unused := n.settings(), false
	n.locked(func() {
		for f := range n.liveFeeds {
			expectsWord := f.state == sendingSnapshot || f.state == online && !f.Legacy
			if expectsWord && time.Since(f.heard) > seconds(settings.ReplTimeout) {
				f.drop("it has been silent for repl-timeout")
			}
		}
		n.countGoodFeeds()
		if n.backlog == nil {
			return
		}
		n.enforceBounds()
		if !n.Following() && len(n.feeds) > 0 && time.Since(n.pinged).Round(time.Second) >= seconds(settings.PingPeriod) {
			n.pinged = time.Now()
			n.extend(Command("PING"))
		}
		unused = n.backlogIsUnused()
	})
	if unused {
		n.releaseBacklog()
	}
}

// releaseBacklog spares writes the cost of a stream that nobody has wanted for long.
func (n *Node) releaseBacklog() {
	tx := n.host.Keyspace.NewTx()
	tx.BeginExclusive()
	defer tx.Release()
	n.lock.Lock()
	defer n.lock.Unlock()
	if n.backlogIsUnused() {
		tx.SetRole(false, nil)
		n.forget()
	}
}

// The methods below need the lock.

func (n *Node) backlogIsUnused() bool {
	ttl := seconds(n.settings().BacklogTTL)
	return !n.Following() && len(n.feeds) == 0 && ttl > 0 && time.Since(n.lastFed) > ttl
}

func (n *Node) liveFeeds(yield func(*Feed) bool) {
	for _, f := range n.feeds {
		if f.ctx.Err() == nil && !yield(f) {
			return
		}
	}
}

func (n *Node) dropFeeds(reason string) {
	for f := range n.liveFeeds {
		f.drop(reason)
	}
}

func (f *Feed) lag() int64 { return int64(time.Since(f.heard) / time.Second) }

func (n *Node) countGoodFeeds() {
	var good int64
	for f := range n.liveFeeds {
		if f.state == online && f.acknowledged >= 0 && f.lag() <= n.settings().MaxReplicaLag {
			good++
		}
	}
	n.goodFeeds.Store(good)
}

// enforceBounds drops the feeds that are too far behind, and trims the backlog.
func (n *Node) enforceBounds() {
	settings := n.settings()
	kept := n.offset - settings.BacklogSize
	needed, shared := kept, kept
	for _, f := range n.feeds {
		if f.source != n.backlog {
			continue
		}
		if f.ctx.Err() == nil && f.isOverLimit(f.lagInBytes(settings), settings) {
			n.syncs.TooSlow++
			f.drop("it is over its client-output-buffer-limit")
		}
		if f.ctx.Err() == nil {
			f.takeUpTo(kept - keptForFeeds)
			needed = min(needed, f.taken)
		}
		shared = min(shared, f.sent)
	}
	n.backlog.trim(needed, shared)
}

func (f *Feed) isOverLimit(unsent int64, settings *config.Settings) bool {
	limit := settings.OutputLimits[config.ReplicaClients]
	if limit.Soft == 0 || unsent < limit.Soft {
		f.overSoftFrom = time.Time{}
	} else if f.overSoftFrom.IsZero() {
		f.overSoftFrom = time.Now()
	} else if time.Since(f.overSoftFrom) > seconds(limit.SoftSeconds) {
		return true
	}
	// What the backlog holds anyway costs nothing more.
	return limit.Hard > 0 && unsent > max(limit.Hard, settings.BacklogSize+blockSize)
}
