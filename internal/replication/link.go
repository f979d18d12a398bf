package replication

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence"
)

// The states of a link, in the words of ROLE.
const (
	linkWaiting      = "connect"
	linkConnecting   = "connecting"
	linkTransferring = "sync"
	linkUp           = "connected"
	linkStopped      = "none"
)

const firstRetry, slowestRetry = 50 * time.Millisecond, time.Second

// A link follows one primary, over one connection after another.
type link struct {
	node         *Node
	primary      config.Address
	introduction []string
	// ctx ends in the exclusive transaction that changes the role. So whoever
	// finds it live inside a transaction may change keys.
	ctx    context.Context
	cancel context.CancelFunc
	// failover is what the link was made for, or nil. Until that ends, the link asks its primary to take over.
	failover *failover
	// halfLoaded means that the old data has gone and no snapshot has taken its place.
	// The link must not stop then, since REPLICAOF is refused until one has.
	halfLoaded bool

	// Guarded by the node's lock.
	state       string
	failure     error
	heard, lost time.Time
}

// newLink needs the node's lock.
func newLink(n *Node, primary config.Address, introduction []string) *link {
	l := &link{node: n, primary: primary, introduction: introduction, failover: n.failover, state: linkWaiting}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

func (l *link) asksToTakeOver() bool { return l.failover != nil && l.failover.ctx.Err() == nil }

// A fatalError would only come again on the next connection.
type fatalError struct{ error }

// run returns when the link is cancelled or has stopped.
func (l *link) run() {
	log := l.node.host.Log.With("primary", l.primary.Dialable())
	logged := ""
	for delay := firstRetry; l.ctx.Err() == nil && !l.isIn(linkStopped); delay = min(2*delay, slowestRetry) {
		l.enter(linkConnecting, nil)
		err := l.connect()
		if l.isIn(linkUp) {
			delay, logged = firstRetry, ""
		}
		if _, fatal := errors.AsType[fatalError](err); fatal && l.ctx.Err() == nil {
			l.enter(linkStopped, err)
			log.Error("the link to the primary has stopped; REPLICAOF starts it again, or in a cluster a restart", "error", err)
			return
		}
		l.enter(linkWaiting, err)
		if l.ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			log.Warn("no link to the primary; trying again", "error", err)
		}
		select {
		case <-time.After(delay):
		case <-l.ctx.Done():
		}
	}
}

func (l *link) isIn(state string) (is bool) {
	l.node.locked(func() { is = l.state == state })
	return is
}

// enter keeps the last failure until the link is up.
func (l *link) enter(state string, failure error) {
	n := l.node
	n.lock.Lock()
	defer n.lock.Unlock()
	if l.state == linkUp {
		l.lost = time.Now()
	}
	l.state = state
	if failure != nil || state == linkUp {
		l.failure = failure
	}
	if n.link == l {
		n.linkUp.Store(state == linkUp)
	}
}

// connect serves one connection to its end.
func (l *link) connect() error {
	up, offer, err := l.open()
	if l.asksToTakeOver() {
		l.node.settleFailover(l.failover, err)
	}
	if err != nil {
		return err
	}
	acks := newAcknowledger(l.node.host.Store.Progress())
	defer inBackground(func(ctx context.Context) { acks.run(ctx, up) })()
	defer up.Close() // first, since an acknowledgement may be stuck

	if offer.snapshot {
		l.enter(linkTransferring, nil)
		err = l.loadSnapshot(up, offer)
	} else {
		err = l.resume(offer)
	}
	if err != nil {
		return err
	}
	l.enter(linkUp, nil)
	l.node.host.Log.Info("the link to the primary is up", "primary", l.primary.Dialable(), "snapshot", offer.snapshot)
	return l.applyStream(up, acks)
}

func (l *link) open() (*upstream, offer, error) {
	up, err := l.dial()
	if err != nil {
		return nil, offer{}, err
	}
	offered, err := up.greet()
	if err != nil {
		return nil, offer{}, errors.Join(err, up.Close())
	}
	return up, offered, nil
}

func (l *link) resume(offer offer) (err error) {
	n := l.node
	n.locked(func() {
		if err = l.ctx.Err(); err == nil && offer.id != "" && offer.id != n.id {
			n.branch(offer.id)
		}
	})
	return err
}

func (l *link) loadSnapshot(up *upstream, offer offer) error {
	n := l.node
	file, err := n.folder().NewFile()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := up.receiveSnapshot(file); err != nil {
		return fmt.Errorf("receiving the snapshot: %w", err)
	}
	n.locked(func() { n.dropFeeds("the data is about to be replaced") }) // a snapshot for one would be in the way
	fields, err := n.host.Store.Replace(l.ctx, file.Contents(), func() error {
		if l.ctx.Err() != nil {
			return l.ctx.Err()
		}
		l.halfLoaded = true
		n.host.SetLoading(true)
		n.locked(n.forget)
		return nil
	})
	if errors.Is(err, persistence.ErrUnsupported) && !l.halfLoaded {
		return fatalError{err}
	} else if err != nil {
		return err
	}
	l.halfLoaded = false
	db, _ := strconv.Atoi(fields[streamDBField]) // without it, the stream begins with SELECT
	defer n.host.SetLoading(false)
	if int64(db) >= n.settings().Databases {
		return fatalError{fmt.Errorf("the primary is using database %d (%s)", db, n.settings().MoreDatabases())}
	}
	n.locked(func() {
		if n.Following() { // a cluster may have promoted it meanwhile, and its stream is then its own
			n.id, n.offset, n.backlog, n.db = offer.id, offer.offset, newBacklog(offer.offset), db
		}
	})
	return nil
}

func (l *link) applyStream(up *upstream, acks *acknowledger) error {
	n := l.node
	applier := n.host.NewApplier(up)
	defer applier.Close()
	tx := n.host.Keyspace.NewTx()
	tx.Replaying = true
	var offset int64
	n.locked(func() { tx.DB, offset = max(n.db, 0), n.offset })
	units := unitReader{source: up.reader}
	for asked := true; ; {
		// A failing disk shows in INFO and heals by itself. Stopping would only lose more.
		_ = n.host.Store.Commit()
		acks.applied(offset, asked)
		if err := units.fill(); err != nil {
			return err
		}
		for asked = false; ; {
			run, err := units.next()
			if err != nil {
				return fatalError{err}
			}
			if len(run.raw) == 0 {
				break
			}
			if err := l.apply(tx, applier, run); err != nil {
				return err
			}
			asked, offset = asked || run.asksForAck, offset+int64(len(run.raw))
		}
	}
}

// apply changes the keys and the stream together, as far as a snapshot or a promotion can tell.
func (l *link) apply(tx *keyspace.Tx, applier Applier, run unitRun) error {
	n := l.node
	defer applier.Deliver()
	exclusive := applier.Prepare(run.units)
	l.begin(tx, exclusive, len(run.units) > 0)
	defer tx.Release()
	if err := l.ctx.Err(); err != nil {
		return err
	}
	err := applier.Apply(tx)
	n.lock.Lock()
	defer n.lock.Unlock()
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case err != nil:
		n.forget() // the data is somewhere inside this run
		return fatalError{err}
	}
	n.db = tx.DB
	n.extend(run.raw)
	return nil
}

// begin waits until there is no pause, if there are changes to make and the link lasts.
func (l *link) begin(tx *keyspace.Tx, exclusive, changes bool) {
	for {
		if exclusive {
			tx.BeginExclusive()
		} else {
			tx.Begin(0)
		}
		eased := l.node.host.WhenPauseEases()
		if eased == nil || !changes || l.ctx.Err() != nil {
			return
		}
		tx.Release()
		select {
		case <-eased:
		case <-l.ctx.Done():
		}
	}
}
