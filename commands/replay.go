package commands

import (
	"errors"
	"fmt"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence"
)

// newReplayer returns a function that runs logged commands through their handlers.
func (e *Engine) newReplayer() func(*keyspace.Tx, [][]byte) error {
	c := &call{engine: e, decider: new(limit.Decider), session: &Session{engine: e}}
	return func(tx *keyspace.Tx, args [][]byte) error {
		args = asServed(args)
		c.tx, c.request = tx, request{cmd: e.table.findLogged(args), args: args}
		defer func() { c.request = request{} }()
		if !c.isWellFormed() || !c.cmd.isLogged() {
			return c.errUnsupported()
		}
		return c.replay()
	}
}

// asServed turns HSETEX key KEEPTTL FIELDS 1 field value, which is how Redis 8
// passes on HINCRBYFLOAT, into HSET. No field here has an expiry to keep.
func asServed(args [][]byte) [][]byte {
	if len(args) == 7 && is(args[0], "hsetex") && is(args[2], "keepttl") && is(args[3], "fields") {
		return [][]byte{[]byte("HSET"), args[1], args[5], args[6]}
	}
	return args
}

// replay runs a command that has run before, here or on a primary, and drops its reply.
func (c *call) replay() error {
	c.out.Buf, c.failure = c.out.Buf[:0], nil
	c.execute()
	switch {
	case c.failure == nil:
		return nil
	case errors.Is(c.failure, errFilterTooLarge):
		return fmt.Errorf("the command %s: %w", c.describe(), bloom.ErrTooLarge)
	case c.cmd.name == "select":
		return fmt.Errorf("the command %s: %w (raise --databases)", c.describe(), c.failure)
	case c.cmd.flags&module != 0:
		return fmt.Errorf("the command %s was %w: %w", c.describe(), persistence.ErrRefused, c.failure)
	}
	return fmt.Errorf("the command %s got %q, so %w", c.describe(), c.failure.Error(), persistence.ErrUnsupported)
}

// isLogged is true of what a log can hold. Redis before 7 could log scripts whole.
func (cmd *command) isLogged() bool {
	return cmd.flags&write != 0 || cmd.name == "select" || cmd.name == "eval" || cmd.name == "evalsha" || cmd.name == "script|load"
}

func (r *request) isWellFormed() bool { return r.cmd != nil && r.cmd.accepts(len(r.args)) }

func (r *request) errUnsupported() error {
	return fmt.Errorf("the command %s: %w", r.describe(), persistence.ErrUnsupported)
}

// describe gives the command and its first argument, which is usually the key.
func (r *request) describe() string { return fmt.Sprintf("%.128q", r.args[:min(len(r.args), 2)]) }
