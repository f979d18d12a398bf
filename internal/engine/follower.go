package engine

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
// the primary can be listed, killed and monitored like a client, as on Redis.
type follower struct {
	*batch
	units     []replication.Unit // that have been prepared
	exclusive bool               // one of them needs the whole keyspace
}

// NewFollower returns what applies the stream that comes over a link.
func (e *Engine) NewFollower(socket net.Conn) replication.Applier {
	b := newBatch(e, fromPrimary)
	b.Out.Limit = nil // a primary gets no replies
	b.Session = e.newSession(primaryConn{socket}, PrimaryPeer)
	return &follower{batch: b}
}

func (f *follower) Close() { f.Session.Close() }

func (f *follower) Deliver() { f.Engine.hub.Deliver() }

func (f *follower) Prepare(units []replication.Unit) (exclusive bool) {
	f.units, f.exclusive = units, false
	for _, unit := range units {
		for _, args := range unit {
			cmd, args := f.Engine.table.findLogged(args)
			f.addAs(cmd, args)
			f.exclusive = f.exclusive || cmd != nil && cmd.Flags&Exclusive != 0
		}
	}
	return f.exclusive
}

func (f *follower) Apply(tx *keyspace.Tx) (err error) {
	if f.Engine.Stopped() {
		return context.Canceled
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a panic in the command %s: %v\n%s", f.describe(), cause, debug.Stack())
		}
		f.count(int64(len(f.requests)))
		f.ShowProfile()
		f.forgetRequests()
	}()
	f.Tx = tx
	tx.Prefetch(f.keys)
	requests := f.requests
	for _, unit := range f.units {
		if err := f.applyUnit(requests[:len(unit)]); err != nil {
			return err
		}
		requests = requests[len(unit):]
	}
	return nil
}

// applyUnit looks at every command first, so that one that is not served leaves no half of a transaction.
func (f *follower) applyUnit(unit []Request) error {
	var shards keyspace.Shards
	served := unit[:0]
	for _, f.Request = range unit {
		if f.firstAt != 0 {
			f.Tx.NextPrefetched()
		}
		refusal := f.admit()
		if refusal == nil {
			shards |= f.shards()
			served = append(served, f.Request)
		} else if err := f.Engine.store.Skip(f.errUnsupported()); err != nil {
			return err
		}
	}
	if f.exclusive {
		f.Tx.BeginExclusive()
	} else {
		f.Tx.Begin(shards)
	}
	defer f.Tx.Commit()
	for _, f.Request = range served {
		f.Session.profile.LastCommand = f.Cmd
		if err := f.applyCommand(); err != nil {
			return err
		}
	}
	return nil
}

// applyCommand returns only what must stop the link.
func (f *follower) applyCommand() error {
	switch err := f.replay(); {
	case errors.Is(err, persistence.ErrRefused): // as it was on the primary
		return nil
	case errors.Is(err, persistence.ErrUnsupported):
		return f.Engine.store.Skip(err)
	default:
		return withFilterAdvice(err)
	}
}

func withFilterAdvice(err error) error {
	if errors.Is(err, bloom.ErrTooLarge) {
		return fmt.Errorf("%w (raise --bf-max-filter-size)", err)
	}
	return err
}

// setReloading brackets the loading of a primary's snapshot.
func (e *Engine) setReloading(reloading bool) {
	if reloading {
		e.phase.CompareAndSwap(serving, loadingData)
		e.InvalidateCaches()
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
