package replication

import (
	"context"
	"errors"

	"github.com/cellserver/cellserver/internal/durable"
)

// ErrLogOff ends a wait for a log that has been turned off.
var ErrLogOff = errors.New("the log is off")

// Copies counts the logs that have synced some writes: the node's own, and those of its replicas.
type Copies struct{ Local, Replicas int64 }

// Covers reports whether there are at least the wanted copies of each kind.
func (c Copies) Covers(wanted Copies) bool {
	return c.Local >= wanted.Local && c.Replicas >= wanted.Replicas
}

// A SyncMark is one moment, both in the stream and in the log.
type SyncMark struct {
	stream Mark
	log    durable.Mark
}

// LastWriteToSync is the moment after every write so far.
func (n *Node) LastWriteToSync() SyncMark {
	return SyncMark{n.LastWrite(), n.host.Store.Progress().Mark()}
}

// SyncedCopies counts the logs that have synced the writes up to mark.
func (n *Node) SyncedCopies(mark SyncMark) (copies Copies) {
	n.locked(func() { copies = n.syncedCopies(mark) })
	return copies
}

// WaitSynced returns SyncedCopies as soon as that covers wanted, or when ctx ends.
func (n *Node) WaitSynced(ctx context.Context, mark SyncMark, wanted Copies) (Copies, error) {
	progress := n.host.Store.Progress()
	if wanted.Local > 0 && !progress.Has(mark.log) {
		progress.Hurry()
	}
	for {
		var fromLog <-chan struct{}
		if wanted.Local > 0 {
			fromLog = progress.News(mark.log)
		}
		copies, fromFeeds, err := n.reviewCopies(mark, wanted)
		if err != nil || copies.Covers(wanted) || ctx.Err() != nil {
			return copies, err
		}
		select {
		case <-fromLog:
		case <-fromFeeds:
		case <-ctx.Done():
		}
	}
}

// reviewCopies also asks the replicas, if they are too few.
func (n *Node) reviewCopies(mark SyncMark, wanted Copies) (copies Copies, news <-chan struct{}, err error) {
	n.lock.Lock()
	defer n.lock.Unlock()
	copies = n.syncedCopies(mark)
	switch {
	case n.roleChanges != mark.stream.roleChanges:
		err = ErrDemoted
	case wanted.Local > 0 && !n.settings().AppendOnly:
		err = ErrLogOff
	case copies.Replicas < wanted.Replicas:
		n.askForAcks(mark.stream)
	}
	return copies, n.news(), err
}

// syncedCopies needs the lock.
func (n *Node) syncedCopies(mark SyncMark) (copies Copies) {
	if n.settings().AppendOnly && n.host.Store.Progress().Has(mark.log) {
		copies.Local = 1
	}
	for f := range n.liveFeeds {
		if f.state == online && !f.Legacy && f.synced >= mark.stream.offset {
			copies.Replicas++
		}
	}
	return copies
}
