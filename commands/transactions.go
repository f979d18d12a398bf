package commands

func transactionCommands() []command {
	const control = noScript | anyTime | fast | allowBusy
	return []command{
		{Name: "multi", Arity: 1, Flags: control | notQueued, ACL: aclTransaction, Run: multi,
			Summary: "Starts queueing commands."},
		{Name: "exec", Arity: 1, Flags: noScript | anyTime | skipSlowlog | notQueued | runsQueue, ACL: aclTransaction, Run: exec,
			Summary: "Runs the queued commands as one, unless a watched key has changed."},
		{Name: "discard", Arity: 1, Flags: control | notQueued, ACL: aclTransaction, Run: discard,
			Summary: "Drops the queued commands and the watches."},
		{Name: "watch", Arity: -2, Flags: control | notQueued, ACL: aclTransaction, Run: watch,
			Keys:   []keySpec{keysFrom(1, 1, "RO")},
			Syntax: "key [key ...]", Summary: "Makes the next EXEC fail if one of the keys changes first."},
		{Name: "unwatch", Arity: 1, Flags: control, ACL: aclTransaction, Run: unwatch,
			Summary: "Drops the watches."},
	}
}

func multi(c *call) error {
	if c.Session.InTransaction() {
		return replyError("ERR MULTI calls can not be nested")
	}
	c.Session.BeginTransaction()
	return c.OK()
}

func exec(c *call) error {
	if !c.Session.InTransaction() {
		return replyError("ERR EXEC without MULTI")
	}
	return c.RunQueue()
}

func discard(c *call) error {
	if !c.Session.InTransaction() {
		return replyError("ERR DISCARD without MULTI")
	}
	c.DropTransaction()
	return c.OK()
}

func watch(c *call) error {
	if c.Session.InTransaction() {
		return replyError("ERR WATCH inside MULTI is not allowed")
	}
	for i := 1; i < len(c.Args); i++ {
		c.Watch(c.Key(i))
	}
	return c.OK()
}

func unwatch(c *call) error {
	c.DropWatches()
	return c.OK()
}
