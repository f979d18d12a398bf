package commands

import "github.com/cellserver/cellserver/keyspace"

const (
	errNoAuth     replyError = "NOAUTH Authentication required."
	errNotInMulti replyError = "ERR Command not allowed inside a transaction"
	errBusy       replyError = "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
)

// dispatch takes a client's request through checking, locking and its handler.
func (c *call) dispatch() {
	s := c.session
	s.lastCommand = c.cmd
	if err := c.admit(); err != nil {
		c.reject(err)
		return
	}
	queued := s.multi != nil && c.cmd.flags&notQueued == 0
	alone := c.cmd.flags&exclusive != 0 && !queued || c.execsWith(exclusive)
	c.busy = !c.tx.Enter(alone)
	switch {
	case c.engine.phase.Load() == stopped:
		s.closing = true
		return
	case c.busy && c.cmd.flags&allowBusy == 0:
		c.reject(errBusy)
		return
	}
	// The role changes only in exclusive transactions, so now it holds.
	if err := c.roleRefusal(); err != nil {
		c.reject(err)
		return
	}
	switch {
	case queued:
		c.enqueue()
		return
	case alone:
		c.tx.BeginExclusive()
	case !c.busy || len(c.cmd.keys) > 0:
		c.tx.Begin(c.shards())
	}
	quick := c.isQuick()
	c.execute()
	c.tx.Commit()
	if !quick {
		c.tx.ForgetTime()
	}
}

// execsWith reports whether the request is an EXEC of a command with the flag.
func (c *call) execsWith(flag flags) bool {
	t := c.session.multi
	return t != nil && t.flags&flag != 0 && c.cmd.name == "exec"
}

// admit decides whether the request may run, or be queued, at all.
func (c *call) admit() error {
	switch {
	case c.cmd == nil:
		return c.engine.table.errUnknown(c.args)
	case !c.cmd.accepts(len(c.args)):
		return errArity(c.cmd.name)
	case c.session.needsAuth() && c.cmd.flags&noAuth == 0:
		return errNoAuth
	case c.session.multi != nil && c.cmd.flags&noMulti != 0:
		return errNotInMulti
	case c.session.restricted.Load() && c.session.denies(&c.request) != notDenied:
		return c.errDenied("NOPERM")
	case c.inSubscribedMode() && c.cmd.flags&whileSubscribed == 0:
		return errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
			"are allowed in this context", c.cmd.name)
	case c.cmd.flags&loading == 0 && c.engine.phase.Load() == loadingData:
		return errLoading
	case c.cmd.flags&write != 0 || c.execsWith(write):
		if err := c.engine.diskRefusal(); err != nil {
			return err
		}
		return c.makeRoom()
	case c.cmd.flags&(denyOOM|exclusive) != 0 || c.execsWith(exclusive):
		return c.makeRoom()
	}
	return nil
}

func (c *call) reject(err error) {
	c.countRejection()
	switch {
	case c.cmd == nil && (is(c.args[0], "post") || is(c.args[0], "host:")):
		// A web page can make a browser send commands in the body of a request.
		c.session.warnOfHTTP()
		c.session.closing = true
		return
	case c.cmd != nil && c.cmd.name == "exec":
		err = c.abortTransaction(err)
	case c.session.multi != nil:
		c.session.multi.failed = true
	}
	c.fail(err)
}

// shards returns what the request must lock.
func (c *call) shards() (set keyspace.Shards) {
	switch {
	case c.cmd.flags&allShards != 0:
		return keyspace.AllShards
	case c.onlyKey:
		return c.first.Shard()
	}
	c.cmd.keyIndexes(c.args, func(i int) { set |= c.key(i).Shard() })
	return set
}

// execute runs the handler, with the locks held.
func (c *call) execute() {
	start := len(c.out.Buf)
	if err := c.runMetered(); err != nil {
		c.out.Buf = c.out.Buf[:start]
		c.fail(err)
	}
	c.passedOn = nil
	c.session.commands++
	if c.session.tracking != nil {
		c.trackRead()
	}
}

// fail writes an error as a reply, or as an element of one.
func (c *call) fail(err error) {
	c.countError(err.Error())
	c.out.Error(err.Error())
	c.failure = err
}

// relock gives up the request's locks for others, before it has used any key.
func (c *call) relock(shards keyspace.Shards) {
	c.tx.Commit()
	c.tx.Begin(shards)
}
