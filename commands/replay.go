package commands

import (
	"errors"
	"fmt"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence"
)

// newReplayer returns a function that runs logged commands through their handlers.
func (e *Engine) newReplayer() func(*keyspace.Tx, [][]byte) error {
	c := &call{engine: e, session: &Session{engine: e}}
	return func(tx *keyspace.Tx, args [][]byte) error {
		c.tx, c.request = tx, request{cmd: e.table.findLogged(args), args: args}
		defer func() { c.request = request{} }()
		if c.cmd == nil || !c.cmd.isLogged() || !c.cmd.accepts(len(args)) {
			return fmt.Errorf("the command %s: %w", c.describeRequest(), persistence.ErrUnsupported)
		}
		c.out.Buf, c.failure = c.out.Buf[:0], nil
		switch c.execute(); {
		case c.failure == nil:
			return nil
		case errors.Is(c.failure, errFilterTooLarge):
			return fmt.Errorf("the command %s: %w", c.describeRequest(), bloom.ErrTooLarge)
		case c.cmd.name == "select":
			return fmt.Errorf("the command %s: %w (raise --databases)", c.describeRequest(), c.failure)
		case c.cmd.flags&module != 0:
			return fmt.Errorf("the command %s was %w: %w", c.describeRequest(), persistence.ErrRefused, c.failure)
		}
		return fmt.Errorf("the command %s got %q, so %w", c.describeRequest(), c.failure.Error(), persistence.ErrUnsupported)
	}
}

// isLogged is true of what a log can hold. Redis before 7 could log scripts whole.
func (cmd *command) isLogged() bool {
	return cmd.flags&write != 0 || cmd.name == "select" || cmd.name == "eval" || cmd.name == "evalsha" || cmd.name == "script|load"
}

// describeRequest gives the command and its first argument, which is usually the key.
func (c *call) describeRequest() string {
	return fmt.Sprintf("%.128q", c.args[:min(len(c.args), 2)])
}
