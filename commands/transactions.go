package commands

import (
	"bytes"
	"strings"

	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/keyspace"
)

func transactionCommands() []command {
	const control = noScript | anyTime | fast | allowBusy
	return []command{
		{name: "multi", arity: 1, flags: control | notQueued, acl: aclTransaction, run: multi,
			summary: "Starts queueing commands."},
		{name: "exec", arity: 1, flags: noScript | anyTime | skipSlowlog | notQueued, acl: aclTransaction, run: exec,
			summary: "Runs the queued commands as one, unless a watched key has changed."},
		{name: "discard", arity: 1, flags: control | notQueued, acl: aclTransaction, run: discard,
			summary: "Drops the queued commands and the watches."},
		{name: "watch", arity: -2, flags: control | notQueued, acl: aclTransaction, run: watch,
			keys:   []keySpec{keysFrom(1, 1, "RO")},
			syntax: "key [key ...]", summary: "Makes the next EXEC fail if one of the keys changes first."},
		{name: "unwatch", arity: 1, flags: control, acl: aclTransaction, run: unwatch,
			summary: "Drops the watches."},
	}
}

// A transaction is the queue between MULTI and EXEC.
type transaction struct {
	queue  []request
	bytes  int
	shards keyspace.Shards
	flags  flags // that any of the commands has
	lacked flags // that any of them lacks
	failed bool  // a command was rejected
}

func (c *call) enqueue() {
	t := c.session.multi
	c.out.Status("QUEUED")
	if t.failed {
		return
	}
	const sliceHeader, requestSize = 24, 80
	t.bytes += requestSize
	args := make([][]byte, len(c.args))
	for i, arg := range c.args {
		args[i] = bytes.Clone(arg)
		t.bytes += len(arg) + sliceHeader
	}
	t.queue = append(t.queue, request{cmd: c.cmd, args: args})
	t.shards |= c.shards()
	flags := c.requestFlags()
	t.flags, t.lacked = t.flags|flags, t.lacked|^flags
	c.session.enforceQueryLimit(0)
}

func multi(c *call) error {
	if c.session.multi != nil {
		return replyError("ERR MULTI calls can not be nested")
	}
	c.session.multi = new(transaction)
	return c.ok()
}

func exec(c *call) error {
	s := c.session
	t := s.multi
	if t == nil {
		return replyError("ERR EXEC without MULTI")
	}
	s.multi = nil
	if t.flags&exclusive == 0 {
		c.relock(t.shards | s.watch.Shards())
	}
	changed := c.tx.Unwatch(&s.watch)
	switch {
	case t.failed:
		return replyError("EXECABORT Transaction discarded because of previous errors.")
	case changed:
		c.out.NullArray()
		return nil
	}
	c.out.Array(len(t.queue))
	c.inExec = true
	for _, c.request = range t.queue {
		c.executeQueued()
	}
	c.inExec = false
	if c.engine.phase.Load() == stopped {
		return script.ErrStopped // one of its scripts was cut short, and none of it is kept
	}
	return nil
}

func discard(c *call) error {
	if c.session.multi == nil {
		return replyError("ERR DISCARD without MULTI")
	}
	c.dropTransaction()
	return c.ok()
}

// abortTransaction answers an EXEC that may not run.
func (c *call) abortTransaction(cause error) error {
	c.dropTransaction()
	return replyError("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(cause.Error(), "ERR "))
}

func (c *call) dropTransaction() {
	c.session.multi = nil
	c.dropWatches()
}

// dropWatches leaves the locks alone inside EXEC, which has no watches left.
func (c *call) dropWatches() {
	if w := &c.session.watch; w.Len() > 0 {
		c.relock(w.Shards())
		c.tx.Unwatch(w)
		c.tx.Commit()
	}
}

func watch(c *call) error {
	if c.session.multi != nil {
		return replyError("ERR WATCH inside MULTI is not allowed")
	}
	for i := 1; i < len(c.args); i++ {
		c.tx.Watch(&c.session.watch, c.key(i))
	}
	return c.ok()
}

func unwatch(c *call) error {
	c.dropWatches()
	return c.ok()
}
