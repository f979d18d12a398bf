// Package engine takes requests to their handlers: sessions, batches, admission,
// locking, transactions, scripts, waiting and roles.
//
// It knows no command by name. All that it needs to know of one is in its row of
// the [Table], which package commands fills. It knows no sockets either: the
// listener makes a [Session] for each [Conn], and hands it the bytes that arrive.
//
// Start reading at route.go.
package engine

import (
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/domains"
	"github.com/cellserver/cellserver/internal/limit/reload"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/minutely"
	"github.com/cellserver/cellserver/internal/util/randomid"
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
//
// Package commands declares its Engine and Session as this package's, so an
// exported field of either would become public for good.
type Engine struct {
	host        Host
	keyspace    *keyspace.Keyspace
	table       *Table
	sessions    sessionList
	hub         Hub
	tracking    trackingTable
	batches     sync.Pool
	decisions   sync.Pool
	gathering   gathering
	mailBuffers sync.Pool
	scripts     scripting
	store       *persistence.Store
	node        *replication.Node
	// usersLock guards which user each session has, so that none takes up a user who is being changed.
	usersLock lockorder.RWMutex[lockorder.Users]

	// These are nil until Start, and without their settings.
	policyFile, ratelimitFiles atomic.Pointer[reload.Watcher]
	domains                    atomic.Pointer[domains.Set]

	pause pause
	cluster
	// idleChecks are the steps of admission that this server has no use for.
	idleChecks checks

	policies        limit.Catalog
	totals          *limit.Totals
	failedDecisions failureCounts
	seenTotals      seenTotals
	batchTimes      overview.Histogram

	phase                     atomic.Int32
	carefulStops, forcedStops atomic.Int32 // calls of Stop in progress
	done                      chan struct{}
	stopErr                   error // set before done is closed
	setupErr                  error // keeps Start from loading

	stats    stats
	slow     SlowLog
	monitors monitorList
	// httpWarning tells of a browser.
	httpWarning minutely.Warning

	runID   string
	started time.Time
}

// New returns an engine with no keys, which touches no file until Start.
func New(host Host, table *Table) *Engine {
	e := &Engine{
		host:     host,
		keyspace: keyspace.New(int(host.Settings.Load().Databases), host.Clock),
		table:    table,
		totals:   limit.NewTotals(),
		runID:    randomid.New(),
		started:  time.Now(),
		done:     make(chan struct{}),
	}
	e.pause.eased = make(chan struct{})
	e.keyspace.SpareFromEviction(limit.HoldsOverride)
	e.setUpCluster()
	e.ApplySettings()
	e.setupErr = e.table.rename(host.Settings.Load().Renames)
	e.batches.New = func() any { return newBatch(e, fromClient) }
	e.decisions.New = func() any { return newDecision(e) }
	e.gathering.parties.New = func() any { return new(party) }
	e.mailBuffers.New = func() any { return new(mailBuffer) }
	e.scripts.functions = script.NewRegistry(&e.scripts.runner)
	e.scripts.runner.SetBusy = e.scriptBusy
	e.scripts.available = availableMemory(host.Settings)
	e.store = persistence.New(persistence.Host{
		Files: host.Files, Keyspace: e.keyspace, Settings: host.Settings, Clock: host.Clock, Log: host.Log, Replay: e.NewReplayer(),
		Libraries: storedLibraries{e.scripts.functions, e},
	})
	e.node = replication.New(replication.Host{
		Keyspace: e.keyspace, Settings: host.Settings, Log: host.Log, Store: e.store,
		Dial: new(net.Dialer).DialContext, NewApplier: e.NewFollower, SetLoading: e.setReloading,
		SetPrimary: e.setPrimary, PauseWrites: e.pauseForFailover, WhenPauseEases: e.whenPauseEases,
	})
	return e
}

// ApplySettings passes the settings in force to the keyspace, which does not read them itself.
func (e *Engine) ApplySettings() {
	// Another caller may have passed on newer ones meanwhile, which these would replace.
	for applied := (*config.Settings)(nil); applied != e.host.Settings.Load(); {
		applied = e.host.Settings.Load()
		e.keyspace.SetBounds(applied.Memory)
		e.keyspace.Announce(applied.KeyspaceEvents, listeners{&e.hub, &e.tracking})
	}
}

// Host returns what New was given.
func (e *Engine) Host() *Host { return &e.host }

// Table returns the commands.
func (e *Engine) Table() *Table { return e.table }

// Keyspace returns the keys. A handler reaches them through its call's Tx.
func (e *Engine) Keyspace() *keyspace.Keyspace { return e.keyspace }

// Store returns the data folder.
func (e *Engine) Store() *persistence.Store { return e.store }

// Node returns the server's part in replication.
func (e *Engine) Node() *replication.Node { return e.node }

// Policies returns those in force, and the calendars of all rules.
func (e *Engine) Policies() *limit.Catalog { return &e.policies }

// Totals returns the counts of the limiters' decisions.
func (e *Engine) Totals() *limit.Totals { return e.totals }

// RunID tells this run of the server from any other.
func (e *Engine) RunID() string { return e.runID }

// Uptime is the real time since New.
func (e *Engine) Uptime() time.Duration { return time.Since(e.started) }
