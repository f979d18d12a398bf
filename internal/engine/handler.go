package engine

import (
	"runtime/debug"

	"github.com/cellserver/cellserver/internal/util/invariants"
	"github.com/cellserver/cellserver/keyspace"
)

const errPanic ReplyError = "ERR internal error; the server's log has the details"

// runHandler keeps memory, the log and the replicas in agreement even if the
// handler has a bug: if it forgets an effect, writes without the flag, or panics half way.
func (c *Call) runHandler() (err error) {
	db, writes, returned := c.Tx.DB, c.Tx.Writes, false
	defer func() {
		if !returned {
			err = errPanic
			c.survive(recover(), db)
		}
	}()
	err = c.Cmd.Run(c)
	returned = true
	forgot := c.Tx.Restate()
	if forgot {
		c.reportBug("a command changed a key without an effect, so the key was passed on whole, or deleted if that was impossible")
	}
	const mayWrite = Write | Memoizes | RunsQueue | RunsScript | Exclusive // the last three run other commands
	if c.flags&mayWrite == 0 && c.Tx.Writes != writes {
		c.flags |= Write
		c.reportBug("a command changed a key without being flagged as a write")
	}
	return err
}

// survive confines a bug to the connection that met it. Nothing can be rolled
// back, so the log and the replicas are given the keys as they now stand.
func (c *Call) survive(cause any, db int) {
	c.Engine.host.Log.Error("closing a connection after a panic",
		"client", c.Session.id, "command", c.Cmd.Name, "panic", cause, "stack", string(debug.Stack()))
	c.Session.closing = true
	c.Tx.DB = db
	var suspects []keyspace.Key
	if c.flags&Write != 0 {
		c.Cmd.KeyIndexes(c.Args, func(i int) { suspects = append(suspects, c.Key(i)) })
	}
	c.Tx.Restate(suspects...)
}

func (c *Call) reportBug(what string) {
	c.Engine.host.Log.Error(what, "command", c.Cmd.Name)
	if invariants.Enabled {
		invariants.Fail("%s: %s", c.Cmd.Name, what)
	}
}
