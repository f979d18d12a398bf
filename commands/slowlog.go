package commands

import (
	"maps"
	"slices"
)

func watchingCommands() []command {
	return []command{
		{Name: "monitor", Arity: 1, Flags: admin | noScript | anyTime, Run: monitor,
			Summary: "Shows every command from now on."},
		{Name: "slowlog", Arity: -2, Summary: "Looks at slow commands."},
		{Name: "slowlog|get", Arity: -2, Flags: admin | anyTime, Run: slowLogGet,
			Syntax: "[count]", Summary: "Returns slow commands, newest first."},
		{Name: "slowlog|len", Arity: 2, Flags: admin | anyTime, Run: slowLogLen, Summary: "Counts the slow commands kept."},
		{Name: "slowlog|reset", Arity: 2, Flags: admin | anyTime, Run: slowLogReset, Summary: "Forgets the slow commands."},
		helpCommand("slowlog", 0),
		{Name: "latency", Arity: -2, Summary: "Looks at delays."},
		{Name: "latency|histogram", Arity: -2, Flags: admin | noScript | anyTime, Run: latencyHistogram,
			Syntax: "[command [command ...]]", Summary: "Counts each command's calls by how long they took."},
		{Name: "latency|latest", Arity: 2, Flags: admin | noScript | anyTime, Run: latencyLatest,
			Summary: "Returns the last and the longest delay of each kind."},
		{Name: "latency|reset", Arity: -2, Flags: admin | noScript | anyTime, Run: latencyReset,
			Syntax: "[event [event ...]]", Summary: "Forgets delays."},
		helpCommand("latency", 0),
	}
}

func monitor(c *call) error {
	if c.Nested() {
		return replyError("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	already := c.Session.Monitor()
	if already {
		return nil // Redis does not answer a second time
	}
	return c.OK()
}

func slowLogGet(c *call) error {
	count := int64(10)
	if len(c.Args) > 3 {
		return errSubcommandArity(c)
	}
	if len(c.Args) == 3 {
		var err error
		if count, err = parseInt(c.Args[2]); err != nil || count < -1 {
			return replyError("ERR count should be greater than or equal to -1")
		}
	}
	entries := c.Engine.SlowLog().Entries(count)
	c.Out.Array(len(entries))
	for _, entry := range slices.Backward(entries) {
		c.Out.Array(6)
		c.Out.Int(entry.ID)
		c.Out.Int(entry.Second)
		c.Out.Int(entry.Micros)
		_ = c.ReplyStrings(entry.Args) // never fails
		c.Out.BulkString(entry.Address)
		c.Out.BulkString(entry.Name)
	}
	return nil
}

func slowLogLen(c *call) error { return c.ReplyInt(int64(len(c.Engine.SlowLog().Entries(-1)))) }

func slowLogReset(c *call) error {
	c.Engine.SlowLog().Reset()
	return c.OK()
}

func latencyLatest(c *call) error {
	spikes := c.Engine.SlowLog().Spikes()
	c.Out.Array(len(spikes))
	for _, event := range slices.Sorted(maps.Keys(spikes)) {
		s := spikes[event]
		c.Out.Array(4)
		c.Out.BulkString(event)
		c.Out.Int(s.Second)
		c.Out.Int(s.LastMillis)
		c.Out.Int(s.LongestMillis)
	}
	return nil
}

func latencyReset(c *call) error {
	return c.ReplyInt(int64(c.Engine.SlowLog().ResetSpikes(c.Args[2:])))
}
