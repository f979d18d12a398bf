package commands

import (
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/limit/top"
)

func topCommands() []command {
	return []command{
		{name: "cl.top", arity: -1, flags: module, acl: aclAdmin | aclDangerous, run: mostRefused,
			syntax: "[n]", summary: "Lists the keys that were refused most in the last minute, each with its refusals and its database."},
	}
}

// decisions is what the limiters have decided since the start.
type decisions struct {
	allowed, refused atomic.Int64
	top              *top.Tracker
}

// A tally is a session's decisions in the batch in progress.
type tally struct{ allowed, refused int64 }

func (d *decisions) take(t *tally) {
	if t.allowed != 0 {
		d.allowed.Add(t.allowed)
	}
	if t.refused != 0 {
		d.refused.Add(t.refused)
	}
	*t = tally{}
}

// countRefusal blames the key at args[i].
func (c *call) countRefusal(i int) {
	s, tracker := c.session, c.engine.decisions.top
	s.tally.refused++
	// A session with no connection is replaying the log.
	if weight := tracker.Weight(c.tx.Now(), s.commands); weight != 0 && s.conn != nil {
		tracker.Add(c.tx.Now(), weight, c.tx.DB, c.args[i])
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
	entries := c.engine.decisions.top.Top(c.engine.host.Clock.Now(), int(min(n, top.Size)))
	c.out.Array(len(entries))
	for _, entry := range entries {
		c.out.Array(3)
		c.out.BulkString(entry.Name)
		c.out.Int(entry.Refusals)
		c.out.Int(int64(entry.DB))
	}
	return nil
}
