package commands

import (
	"math"
	"time"
)

func serverCommands() []command {
	rows := []command{
		{name: "time", arity: 1, flags: anyTime | fast, run: serverTime,
			summary: "Returns the time, in seconds and microseconds."},
		{name: "module", arity: -2, summary: "Tells which modules the server stands in for."},
		{name: "module|list", arity: 2, flags: admin | noScript, run: moduleList,
			summary: "Lists redis-cell and RedisBloom, whose commands are built in."},
		helpCommand("module", 0),
		{name: "cl.clock", arity: -2, summary: "Controls the clock, on a server started with --test-clock yes."},
		{name: "cl.clock|freeze", arity: 2, flags: admin | noScript | exclusive, run: clockFreeze,
			summary: "Stops the clock."},
		{name: "cl.clock|advance", arity: 3, flags: admin | noScript | exclusive, run: clockAdvance,
			syntax: "milliseconds", summary: "Moves the clock forwards, and removes the keys that expire on the way."},
		helpCommand("cl.clock", 0),
		{name: "cluster", arity: -2, summary: "Tells cluster-aware clients that this is a single server."},
	}
	for _, word := range []string{"info", "myid", "nodes", "shards", "slots"} {
		rows = append(rows, command{name: "cluster|" + word, arity: 2, flags: anyTime, run: noCluster,
			summary: "Answers the error by which clients recognise a single server."})
	}
	return rows
}

func serverTime(c *call) error {
	now := time.Unix(0, c.tx.Now())
	c.out.Array(2)
	c.out.BulkInt(now.Unix())
	c.out.BulkInt(int64(now.Nanosecond() / 1000))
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
	c.out.Array(len(modules))
	for _, m := range modules {
		c.out.Map(4)
		c.textField("name", m.name)
		c.intField("ver", m.version)
		c.textField("path", "")
		c.out.BulkString("args")
		c.out.Array(0)
	}
	return nil
}

const errNoTestClock replyError = "ERR CL.CLOCK needs a server started with --test-clock yes"

func clockFreeze(c *call) error {
	if !c.settings().TestClock {
		return errNoTestClock
	}
	c.engine.host.Clock.Freeze()
	c.tx.ReclaimAll()
	return c.ok()
}

func clockAdvance(c *call) error {
	if !c.settings().TestClock {
		return errNoTestClock
	}
	millis, err := parseInt(c.args[2])
	if err != nil {
		return err
	}
	millis = max(-1, min(millis, math.MaxInt64/int64(time.Millisecond)))
	if err := c.engine.advanceClock(c.tx, time.Duration(millis)*time.Millisecond); err != nil {
		return errorf("ERR %v", err)
	}
	return c.ok()
}

func noCluster(*call) error { return replyError("ERR This instance has cluster support disabled") }
