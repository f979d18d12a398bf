package replication

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/spool"
	"github.com/cellserver/cellserver/keyspace"
)

const streamDBField = "repl-stream-db"

// Reasons to feed nobody, in Redis's words.
const (
	errNoLink         refusal = "Can't SYNC while not connected with my master"
	errDuringFailover refusal = "Can't SYNC while failing over"
)

// A Replica is what a client has said of itself with REPLCONF, SYNC and PSYNC.
type Replica struct {
	IP   string
	Port int64
	// TakesEndMark allows a snapshot whose size is not known ahead.
	TakesEndMark bool
	// OnlySnapshot is a backup, which wants no stream.
	OnlySnapshot bool
	// Legacy is SYNC, which knows no ids, offsets or acknowledgements.
	Legacy bool
	// Run names a replica that is a node of the cluster, and Epoch the primary that it means to follow.
	Run   string
	Epoch int64
}

// The states of a Feed, in the words of INFO.
const (
	awaitingSnapshot = "wait_bgsave"
	sendingSnapshot  = "send_bulk"
	online           = "online"
)

// A Feed sends one replica a snapshot, if it needs one, and then the stream.
type Feed struct {
	Replica
	node    *Node
	abort   func() // ends the connection
	ctx     context.Context
	cancel  context.CancelFunc
	hurried chan struct{}
	stop    func()
	// overflow has the stream that the backlog no longer keeps for this feed.
	overflow *spool.Queue

	// Guarded by the node's lock.
	state    string
	greeting string   // the answer to PSYNC
	source   *backlog // nil while awaitingSnapshot
	// The stream up to sent has been written. From there up to taken, it is being written or is in overflow.
	sent, taken int64
	streaming   bool // the snapshot is behind it
	// excused is how much of its lag is due to the snapshot, and does not count towards its limit.
	excused      int64
	acknowledged int64 // -1 before the first time
	synced       int64 // by its log; -1 likewise
	heard        time.Time
	overSoftFrom time.Time
}

// NewFeed answers a request for the stream with that id from offset on. abort
// must end the replica's connection without waiting. Call Start, then Close.
func (n *Node) NewFeed(replica Replica, id string, offset int64, abort func()) (*Feed, error) {
	n.lock.Lock()
	defer n.lock.Unlock()
	switch {
	case n.failover != nil:
		return nil, errDuringFailover
	case n.Following() && !n.LinkUp():
		return nil, errNoLink
	}
	f := &Feed{Replica: replica, node: n, abort: abort, hurried: make(chan struct{}, 1),
		overflow: n.folder().NewQueue(), state: awaitingSnapshot, acknowledged: -1, synced: -1, heard: time.Now()}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	if n.continues(id, offset) {
		f.state, f.greeting, f.source = online, "+CONTINUE "+n.id+"\r\n", n.backlog
		f.sent, f.taken = offset, offset
		n.syncs.Partial++
	} else {
		n.syncs.Full++
		if id != "?" {
			n.syncs.PartialRefused++
		}
	}
	n.feeds = append(n.feeds, f)
	n.host.Log.Info("feeding a replica", "address", f.address(), "snapshot", f.state != online)
	return f, nil
}

func (f *Feed) announced() config.Address { return config.Address{Host: f.IP, Port: f.Port} }

func (f *Feed) address() string { return f.announced().Dialable() }

// Start begins to write to the replica's connection.
func (f *Feed) Start(socket io.Writer) {
	f.stop = inBackground(func(context.Context) {
		err := f.send(socket)
		f.node.locked(func() {
			if err == nil {
				f.abort()
			} else {
				f.drop(err.Error())
			}
		})
	})
}

// Close is for when the connection has ended.
func (f *Feed) Close() {
	n := f.node
	n.locked(func() { f.drop("its connection has ended") })
	if f.stop != nil {
		f.stop()
	}
	f.overflow.Close()
	// Only now may the blocks that it was sending be reused.
	n.locked(func() {
		n.feeds = slices.DeleteFunc(n.feeds, func(other *Feed) bool { return other == f })
		n.lastFed = time.Now()
	})
}

// Heard notes a sign of life, and what came with it.
func (f *Feed) Heard(ack Ack) {
	n := f.node
	n.lock.Lock()
	defer n.lock.Unlock()
	if f.state != sendingSnapshot { // where only progress counts
		f.heard = time.Now()
	}
	if ack.Applied >= 0 && f.state != awaitingSnapshot {
		f.acknowledged = max(f.acknowledged, ack.Applied)
		f.synced = max(f.synced, ack.Synced)
		signal(f.hurried)
		n.countGoodFeeds()
		n.tellWaiters()
	}
}

// drop needs the node's lock.
func (f *Feed) drop(reason string) {
	if f.ctx.Err() != nil {
		return
	}
	n := f.node
	f.cancel()
	f.abort()
	n.grown.Broadcast()
	n.countGoodFeeds()
	n.tellWaiters()
	if !f.OnlySnapshot || f.state != online {
		n.host.Log.Warn("no longer feeding a replica", "address", f.address(), "reason", reason)
	}
}

func (f *Feed) send(socket io.Writer) (err error) {
	if f.greeting == "" {
		err = f.sendSnapshot(socket)
	} else {
		_, err = io.WriteString(socket, f.greeting)
	}
	if err != nil || f.OnlySnapshot {
		return err
	}
	return f.sendStream(socket)
}

// begin ties the feed to the stream, at the moment of its snapshot.
func (f *Feed) begin(tx *keyspace.Tx) (fields map[string]string) {
	n := f.node
	if !n.Following() && !f.OnlySnapshot {
		tx.SetRole(false, n.record)
	}
	n.lock.Lock()
	defer n.lock.Unlock()
	f.state, f.heard = sendingSnapshot, time.Now()
	if !f.Legacy {
		f.greeting = fmt.Sprintf("+FULLRESYNC %s %d\r\n", n.id, n.offset)
	}
	if f.OnlySnapshot {
		return nil
	}
	if n.backlog == nil {
		n.backlog = newBacklog(n.offset)
	}
	f.source, f.sent, f.taken = n.backlog, n.offset, n.offset
	if !n.Following() {
		n.db = noDB // for a client that does not read the field
	}
	return map[string]string{streamDBField: strconv.Itoa(max(n.db, 0))}
}
