package commands

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime/debug"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence"
)

// A follower runs a primary's commands on a replica. It has a session, so that
// CLIENT LIST, CLIENT KILL and MONITOR see the primary as they do on Redis.
type follower struct{ *batch }

func (e *Engine) newFollower(socket net.Conn) replication.Applier {
	b := newBatch(e)
	b.session = e.newSession(primaryConn{socket}, primaryPeer)
	return follower{b}
}

func (f follower) Close() { f.session.Close() }

func (f follower) Apply(tx *keyspace.Tx, units []replication.Unit) (err error) {
	if f.engine.phase.Load() == stopped {
		return context.Canceled
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a panic in the command %s: %v\n%s", f.describe(), cause, debug.Stack())
		}
		f.count(int64(len(f.requests)))
		f.saveSession()
		f.forgetRequests()
	}()
	f.tx = tx
	for _, unit := range units {
		for _, args := range unit {
			args = asServed(args)
			f.addAs(f.engine.table.findLogged(args), args)
		}
	}
	tx.Prefetch(f.keys)
	requests := f.requests
	for _, unit := range units {
		if err := f.applyUnit(requests[:len(unit)]); err != nil {
			return err
		}
		requests = requests[len(unit):]
	}
	return nil
}

// applyUnit looks at every command first, so that one that is not served leaves no half of a transaction.
func (f follower) applyUnit(unit []request) error {
	var shards keyspace.Shards
	for _, f.request = range unit {
		if f.isStreamed() {
			shards |= f.shards()
		} else if err := f.engine.store.Skip(f.errUnsupported()); err != nil {
			return err
		}
	}
	f.tx.Begin(shards)
	defer f.tx.Commit()
	for _, f.request = range unit {
		if !f.isStreamed() {
			continue
		}
		f.session.lastCommand = f.cmd
		if err := f.applyCommand(); err != nil {
			return err
		}
	}
	return nil
}

// applyCommand returns only what must stop the link.
func (f follower) applyCommand() error {
	switch err := f.replay(); {
	case errors.Is(err, persistence.ErrRefused): // as it was on the primary
		return nil
	case errors.Is(err, persistence.ErrUnsupported):
		return f.engine.store.Skip(err)
	case errors.Is(err, bloom.ErrTooLarge):
		return fmt.Errorf("%w (raise --bf-max-filter-size)", err)
	default:
		return err
	}
}

// isStreamed is true of what a primary may send. Scripts come as their effects.
func (r *request) isStreamed() bool {
	return r.isWellFormed() && r.cmd.flags&exclusive == 0 && (r.cmd.isLogged() || r.cmd.name == "publish")
}

// setReloading brackets the loading of a primary's snapshot.
func (e *Engine) setReloading(reloading bool) {
	if reloading {
		e.phase.CompareAndSwap(serving, loadingData)
		e.tracking.flushed()
	} else {
		e.phase.CompareAndSwap(loadingData, serving)
	}
}

// A primaryConn is the link as a session's Conn. A primary gets no replies.
type primaryConn struct{ net.Conn }

func (c primaryConn) Abort()              { c.Close() }
func (primaryConn) Send([]byte)           {}
func (primaryConn) Queue([]byte)          {}
func (primaryConn) Unsent() int           { return 0 }
func (primaryConn) Wake()                 {}
func (primaryConn) TakeOutput() io.Writer { return io.Discard }
