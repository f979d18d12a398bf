// Package commands is the command table, its handlers, and the sessions that
// run requests through them.
//
// An [Engine] is one server's data and settings. It knows no sockets: the
// listener makes a [Session] for each [Conn], and hands it the bytes that arrive.
//
// It is the inside of the server. To run a server in your own test, use
// [github.com/cellserver/cellserver/celltest].
package commands

import (
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/vfs"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence"
)

// A Host is what the surrounding server gives an Engine.
type Host struct {
	Settings *config.Store
	Clock    *clock.Clock
	Log      *slog.Logger
	Files    vfs.FS
}

// An Engine is the state that all the sessions of one server share.
type Engine struct {
	host     Host
	keyspace *keyspace.Keyspace
	table    *table
	sessions sessionList
	hub      hub
	tracking trackingTable
	batches  sync.Pool
	scripts  scripting
	store    *persistence.Store
	node     *replication.Node
	// usersLock keeps a session from taking up a user whom ACL is changing.
	usersLock sync.RWMutex

	decisions  *limit.Totals
	batchTimes overview.Histogram

	phase                     atomic.Int32
	carefulStops, forcedStops atomic.Int32 // calls of stop in progress
	done                      chan struct{}
	stopErr                   error // set before done is closed
	setupErr                  error // keeps Start from loading

	connections connectionStats

	usage    usage
	slow     slowLog
	monitors monitorList

	runID   string
	started time.Time
	stats   struct {
		commands, errors, bytesIn, bytesOut, slowClients, blockedClients atomic.Int64
	}
}

// NewEngine returns an engine with no keys, which touches no file until Start.
func NewEngine(host Host) *Engine {
	e := &Engine{
		host:     host,
		keyspace: keyspace.New(int(host.Settings.Load().Databases), host.Clock),
		table:    newTable(),
		runID:    randomID(),
		started:  time.Now(),
		done:     make(chan struct{}),
	}
	e.keyspace.SetBounds(host.Settings.Load().Memory)
	e.setupErr = e.table.rename(host.Settings.Load().Renames)
	e.decisions = limit.NewTotals()
	e.batches.New = func() any { return newBatch(e) }
	e.scripts.runner.SetBusy = e.scriptBusy
	e.store = persistence.New(persistence.Host{
		Files: host.Files, Keyspace: e.keyspace, Settings: host.Settings, Clock: host.Clock, Log: host.Log, Replay: e.newReplayer(),
	})
	e.node = replication.New(replication.Host{
		Files: host.Files, Keyspace: e.keyspace, Settings: host.Settings, Log: host.Log, Store: e.store,
		Dial: new(net.Dialer).DialContext, NewApplier: e.newFollower, SetLoading: e.setReloading,
	})
	return e
}

// AdvanceClock moves the clock and removes the keys that expire on the way.
func (e *Engine) AdvanceClock(d time.Duration) error {
	tx := e.keyspace.NewTx()
	tx.BeginExclusive()
	defer tx.Release()
	return e.advanceClock(tx, d)
}

func (e *Engine) advanceClock(tx *keyspace.Tx, d time.Duration) error {
	err := e.host.Clock.Advance(d)
	tx.ReclaimAll()
	return err
}

// randomID returns 40 hex digits, the form of Redis's run and replication ids.
func randomID() string {
	var id [20]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}
