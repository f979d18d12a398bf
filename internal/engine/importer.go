package engine

import (
	"context"
	"errors"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/persistence"
)

// ErrTermEnded stops work that only a shard's primary may do.
var ErrTermEnded = errors.New("this node is no longer its shard's primary, or is about to stop")

// An Importer runs the commands that rebuild another node's keys. Their effects go to the log and the replicas like any others.
type Importer struct {
	call Call
	term *layout.Term
}

// NewImporter returns one that works during that term.
func (e *Engine) NewImporter(term *layout.Term) *Importer {
	im := &Importer{call: Call{Engine: e, Tx: e.keyspace.NewTx(), Decider: new(limit.Decider), Session: &Session{engine: e}}, term: term}
	im.call.takeFrom(fromLog)
	im.call.Tx.Replaying = true
	return im
}

// Apply runs one command, and waits out a pause to do so. It stays inside the gate until Release.
func (im *Importer) Apply(ctx context.Context, args [][]byte) error {
	c := &im.call
	c.Cmd, c.Args = c.Engine.table.findLogged(args)
	if c.Cmd == nil || !c.Cmd.Accepts(len(c.Args)) {
		return c.errUnsupported()
	}
	if !im.hasRoomFor(args) {
		return ErrOOM
	}
	if err := im.begin(ctx); err != nil {
		return err
	}
	defer c.Tx.Commit()
	err := c.replay()
	if failedInPart := len(c.Out.Buf) > 0 && c.Out.Buf[0] == '*'; failedInPart && errors.Is(err, persistence.ErrRefused) {
		return nil // as it did where it comes from, like adding to a full filter
	}
	return withFilterAdvice(err)
}

// hasRoomFor takes a command to add about its own size. To make room would cost the node its own keys.
func (im *Importer) hasRoomFor(args [][]byte) bool {
	limit, needed := im.call.Settings().Cap(), im.call.Engine.keyspace.Used()
	for _, arg := range args {
		needed += int64(len(arg))
	}
	return limit == 0 || needed <= limit
}

func (im *Importer) begin(ctx context.Context) error {
	c, e := &im.call, im.call.Engine
	for {
		if c.flags = c.Cmd.flagsFor(c.Args); c.flags&Exclusive != 0 {
			c.Tx.BeginExclusive()
		} else {
			c.Tx.Begin(c.shards())
		}
		eased := e.whenPauseEases()
		if !e.IsInTerm(im.term) {
			c.Tx.Release()
			return ErrTermEnded
		}
		if eased == nil {
			return nil
		}
		c.Tx.Release()
		select {
		case <-eased:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Release lets exclusive transactions run.
func (im *Importer) Release() { im.call.Tx.Release() }

// Commit returns when the log has all that has been applied. Call it after Release.
func (im *Importer) Commit() error { return im.call.Engine.commitLog() }

// IsInTerm reports whether the server is the primary that it was in that term. Call it inside the gate.
func (e *Engine) IsInTerm(term *layout.Term) bool { return e.View().Term == term && !e.Stopped() }
