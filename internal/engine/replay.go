package engine

import (
	"errors"
	"fmt"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence"
)

// errNotServed is any refusal of a command from a log or a primary.
var errNotServed = errors.New("not served")

// NewReplayer returns a function that runs logged commands, in an exclusive transaction.
func (e *Engine) NewReplayer() func(*keyspace.Tx, [][]byte) error {
	c := &Call{Engine: e, Decider: new(limit.Decider), Session: &Session{engine: e}}
	c.takeFrom(fromLog)
	return func(tx *keyspace.Tx, args [][]byte) error {
		defer func() { c.Request = Request{} }()
		c.Tx = tx
		c.Cmd, c.Args = e.table.findLogged(args)
		return c.replay()
	}
}

// replay routes a command that has run before, here or on a primary, and drops its reply.
func (c *Call) replay() error {
	c.Out.Buf, c.failure = c.Out.Buf[:0], nil
	c.route()
	switch {
	case c.Session.closing:
		c.Session.closing = false
		return fmt.Errorf("the command %s: %w", c.describe(), errPanic)
	case c.failure == nil:
		return nil
	case errors.Is(c.failure, errNotServed):
		return c.errUnsupported()
	}
	if diagnose := c.Engine.table.Diagnose; diagnose != nil {
		if err := diagnose(c, c.failure); err != nil {
			return fmt.Errorf("the command %s: %w", c.describe(), err)
		}
	}
	if c.Cmd.Flags&Module != 0 {
		return fmt.Errorf("the command %s was %w: %w", c.describe(), persistence.ErrRefused, c.failure)
	}
	return fmt.Errorf("the command %s got %q, so %w", c.describe(), c.failure.Error(), persistence.ErrUnsupported)
}

func (r *Request) errUnsupported() error {
	return fmt.Errorf("the command %s: %w", r.describe(), persistence.ErrUnsupported)
}

// describe gives the command and its first argument, which is usually the key.
func (r *Request) describe() string { return fmt.Sprintf("%.128q", r.Args[:min(len(r.Args), 2)]) }
