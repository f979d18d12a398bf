package commands

import (
	"github.com/cellserver/cellserver/internal/limit/top"
)

func topCommands() []command {
	return []command{
		{name: "cl.top", arity: -1, flags: module, acl: aclAdmin | aclDangerous, run: mostRefused,
			syntax: "[n]", summary: "Lists the keys that were refused most in the last minute, each with its refusals and its database."},
	}
}

func mostRefused(c *call) (err error) {
	n := int64(10)
	switch {
	case len(c.args) > 2:
		return errArity(c.cmd.name)
	case len(c.args) == 2:
		if n, err = parseInt(c.args[1]); err != nil || n < 1 {
			return replyError("ERR n must be a positive integer")
		}
	}
	entries := c.engine.decisions.Top.Top(c.engine.host.Clock.Now(), int(min(n, top.Size)))
	c.out.Array(len(entries))
	for _, entry := range entries {
		c.out.Array(3)
		c.out.BulkString(entry.Name)
		c.out.Int(entry.Refusals)
		c.out.Int(int64(entry.DB))
	}
	return nil
}
