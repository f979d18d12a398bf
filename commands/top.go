package commands

import (
	"github.com/cellserver/cellserver/internal/limit/top"
)

func topCommands() []command {
	return []command{
		{Name: "cl.top", Arity: -1, Flags: module, ACL: aclAdmin | aclDangerous, Run: mostRefused,
			Syntax: "[n]", Summary: "Lists the keys that were refused most in the last minute, each with its refusals and its database."},
	}
}

func mostRefused(c *call) (err error) {
	n := int64(10)
	switch {
	case len(c.Args) > 2:
		return errArity(c)
	case len(c.Args) == 2:
		if n, err = parseInt(c.Args[1]); err != nil || n < 1 {
			return replyError("ERR n must be a positive integer")
		}
	}
	entries := c.Engine.Totals().Top.Top(c.Engine.Host().Clock.Now(), int(min(n, top.Size)))
	c.Out.Array(len(entries))
	for _, entry := range entries {
		c.Out.Array(3)
		c.Out.BulkString(entry.Name)
		c.Out.Int(entry.Refusals)
		c.Out.Int(int64(entry.DB))
	}
	return nil
}
