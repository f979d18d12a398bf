// Package commands is the command table, its handlers, and the sessions that
// run requests through them.
//
// It is the inside of the server. To run one in a test, use package celltest.
package commands

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/keyspace"
)

// A Host is what the surrounding server gives an Engine.
type Host struct {
	Settings *config.Store
	Clock    *clock.Clock
	Log      *slog.Logger
	// Shutdown asks the server to stop, and does not wait for it.
	Shutdown func()
}

// An Engine is the state that all the sessions of one server share.
type Engine struct {
	Host
	keyspace *keyspace.Keyspace
	table    *table
	sessions sessionList
	hub      hub
	tracking trackingTable
	batches  sync.Pool
	scripts  scripting

	runID   string
	started time.Time
	stats   struct {
		commands, errors, bytesIn, bytesOut, slowClients atomic.Int64
	}
}

// NewEngine returns an engine with no keys.
func NewEngine(host Host) *Engine {
	e := &Engine{
		Host:     host,
		keyspace: keyspace.New(int(host.Settings.Load().Databases), host.Clock),
		table:    newTable(),
		runID:    randomID(),
		started:  time.Now(),
	}
	e.batches.New = func() any { return newBatch(e) }
	e.scripts.runner.SetBusy = func(busy bool) {
		if busy {
			e.Log.Warn("a script has run past busy-reply-threshold; SCRIPT KILL or SHUTDOWN NOSAVE ends it")
		}
		e.keyspace.SetBusy(busy)
	}
	return e
}

// Run does the background work until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	var reclaimer sync.WaitGroup
	reclaimer.Go(func() { e.keyspace.Reclaim(ctx) })
	<-ctx.Done()
	// A script in progress may finish, unless it is or becomes busy.
	tx := e.keyspace.NewTx()
	tx.Enter(true)
	e.scripts.runner.Stop()
	tx.Release()
	reclaimer.Wait()
}

// AdvanceClock moves the clock and removes the keys that expire on the way.
func (e *Engine) AdvanceClock(d time.Duration) error {
	tx := e.keyspace.NewTx()
	tx.BeginExclusive()
	defer tx.Release()
	return e.advanceClock(tx, d)
}

func (e *Engine) advanceClock(tx *keyspace.Tx, d time.Duration) error {
	err := e.Clock.Advance(d)
	tx.ReclaimAll()
	return err
}

// randomID returns 40 hex digits, the form of Redis's run and replication ids.
func randomID() string {
	var id [20]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}
