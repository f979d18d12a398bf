package engine

import (
	"runtime/debug"

	"github.com/cellserver/cellserver/internal/util/invariants"
	"github.com/cellserver/cellserver/keyspace"
)

const errPanic ReplyError = "ERR internal error; the server's log has the details"

// runHandler keeps memory, the log and the replicas in agreement even if the
// handler has a bug: if it forgets an effect, or panics half way.
func (c *Call) runHandler() (err error) {
	db, returned := c.Tx.DB, false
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
		c.reportForgottenEffect()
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

func (c *Call) reportForgottenEffect() {
	c.Engine.host.Log.Error("a command changed a key without an effect, so the whole key was passed on", "command", c.Cmd.Name)
	if invariants.Enabled {
		invariants.Fail("%s changed a key without an effect", c.Cmd.Name)
	}
}
