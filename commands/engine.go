// Package commands is the command table and its handlers, a file for each family,
// and the engine that runs them.
//
// An [Engine] is one server's data and settings. It knows no sockets: the
// listener makes a [Session] for each [Conn], and hands it the bytes that arrive.
//
// It is the inside of the server. To run a server in your own test, use
// [github.com/cellserver/cellserver/celltest].
package commands

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/vfs"
)

// A Host is what the surrounding server gives an Engine.
type Host struct {
	Settings *config.Store
	Clock    *clock.Clock
	Log      *slog.Logger
	Files    vfs.FS
}

// An Engine is the state that all the sessions of one server share.
type Engine engine.Engine

func (e *Engine) inner() *engine.Engine { return (*engine.Engine)(e) }

// NewEngine returns an engine with no keys, which touches no file until Start.
func NewEngine(host Host) *Engine { return (*Engine)(engine.New(engine.Host(host), newTable())) }

// Start loads the data folder and then does the background work, until ctx ends
// or the engine is stopped. Clients get LOADING until loaded is closed. wait
// returns when all is over, with what went wrong in loading or in the last save.
func (e *Engine) Start(ctx context.Context) (loaded <-chan struct{}, wait func() error) {
	return e.inner().Start(ctx)
}

// Stop is SHUTDOWN without options. If the last save fails, so does Stop, and
// the engine goes on.
func (e *Engine) Stop() error { return e.inner().Stop(engine.StopOptions{}) }

// Done is closed when the engine has stopped, and runs no more commands.
func (e *Engine) Done() <-chan struct{} { return e.inner().Done() }

// Check verifies the data folder and, if asked, repairs it. Use it in place of Start.
func (e *Engine) Check(ctx context.Context, repair bool, report io.Writer) error {
	return e.inner().Check(ctx, repair, report)
}

// AdvanceClock moves the clock and removes the keys that expire on the way.
func (e *Engine) AdvanceClock(d time.Duration) error {
	return e.inner().AdvanceClock(e.inner().Keyspace().NewTx(), d)
}

// Overview describes the server for the HTTP port. It waits for other commands
// only if withData.
func (e *Engine) Overview(withData bool) overview.Snapshot { return e.inner().Overview(withData) }

// NeedsPassword reports whether a new client must authenticate.
func (e *Engine) NeedsPassword() bool { return e.inner().NeedsPassword() }

// MayReadStatus reports whether the credentials are those of a user who may see
// the server's status, which names keys: one who may run INFO and read every
// key. An empty user is the default one.
func (e *Engine) MayReadStatus(user, password string) bool {
	return e.inner().MayReadStatus(user, password)
}

// CountRejection records a connection that maxclients refused.
func (e *Engine) CountRejection() { e.inner().CountRejection() }

// CloseIdleClients enforces the timeout setting.
func (e *Engine) CloseIdleClients() { e.inner().CloseIdleClients() }
