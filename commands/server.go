package commands

import (
	"math"
	"time"
)

func serverCommands() []command {
	return []command{
		{Name: "time", Arity: 1, Flags: anyTime | fast, Run: serverTime,
			Summary: "Returns the time, in seconds and microseconds."},
		{Name: "module", Arity: -2, Summary: "Tells which modules the server stands in for."},
		{Name: "module|list", Arity: 2, Flags: admin | noScript, Run: moduleList,
			Summary: "Lists redis-cell and RedisBloom, whose commands are built in."},
		helpCommand("module", 0),
		{Name: "cl.clock", Arity: -2, Summary: "Controls the clock, on a server started with --test-clock yes."},
		{Name: "cl.clock|freeze", Arity: 2, Flags: admin | noScript | exclusive, Run: clockFreeze,
			Summary: "Stops the clock."},
		{Name: "cl.clock|advance", Arity: 3, Flags: admin | noScript | exclusive, Run: clockAdvance,
			Syntax: "milliseconds", Summary: "Moves the clock forwards, and removes the keys that expire on the way."},
		helpCommand("cl.clock", 0),
	}
}

func serverTime(c *call) error {
	now := time.Unix(0, c.Tx.Now())
	c.Out.Array(2)
	c.Out.BulkInt(now.Unix())
	c.Out.BulkInt(int64(now.Nanosecond() / 1000))
	return nil
}

type moduleInfo struct {
	name    string
	version int64
}

// builtInModules are those that clients look for before using their commands.
func builtInModules() []moduleInfo { return []moduleInfo{{"redis-cell", 1}, {"bf", 80800}} }

func moduleList(c *call) error {
	modules := builtInModules()
	c.Out.Array(len(modules))
	for _, m := range modules {
		c.Out.Map(4)
		textField(c, "name", m.name)
		intField(c, "ver", m.version)
		textField(c, "path", "")
		c.Out.BulkString("args")
		c.Out.Array(0)
	}
	return nil
}

const errNoTestClock replyError = "ERR CL.CLOCK needs a server started with --test-clock yes"

func clockFreeze(c *call) error {
	if !c.Settings().TestClock {
		return errNoTestClock
	}
	c.Engine.Host().Clock.Freeze()
	c.Tx.ReclaimAll()
	return c.OK()
}

func clockAdvance(c *call) error {
	if !c.Settings().TestClock {
		return errNoTestClock
	}
	millis, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	millis = max(-1, min(millis, math.MaxInt64/int64(time.Millisecond)))
	if err := c.Engine.AdvanceClock(c.Tx, time.Duration(millis)*time.Millisecond); err != nil {
		return errorf("ERR %v", err)
	}
	return c.OK()
}
