package commands

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

func watchingCommands() []command {
	return []command{
		{name: "monitor", arity: 1, flags: admin | noScript | anyTime, run: monitor,
			summary: "Shows every command from now on."},
		{name: "slowlog", arity: -2, summary: "Looks at slow commands."},
		{name: "slowlog|get", arity: -2, flags: admin | anyTime, run: slowLogGet,
			syntax: "[count]", summary: "Returns slow commands, newest first."},
		{name: "slowlog|len", arity: 2, flags: admin | anyTime, run: slowLogLen, summary: "Counts the slow commands kept."},
		{name: "slowlog|reset", arity: 2, flags: admin | anyTime, run: slowLogReset, summary: "Forgets the slow commands."},
		helpCommand("slowlog", 0),
		{name: "latency", arity: -2, summary: "Looks at delays."},
		{name: "latency|latest", arity: 2, flags: admin | noScript | anyTime, run: latencyLatest,
			summary: "Returns the last and the longest delay of each kind."},
		{name: "latency|reset", arity: -2, flags: admin | noScript | anyTime, run: latencyReset,
			syntax: "[event [event ...]]", summary: "Forgets delays."},
		helpCommand("latency", 0),
	}
}

type slowLog struct {
	sync.Mutex
	entries []slowEntry // oldest first
	nextID  int64
	spikes  map[string]spike
}

type slowEntry struct {
	id, second, micros int64
	args               []string
	address, name      string
}

type spike struct{ second, lastMillis, longestMillis int64 }

func (c *call) noteDuration(cmd *command, args [][]byte, took time.Duration) {
	settings, log := c.settings(), &c.engine.slow
	slow := settings.SlowerThan >= 0 && took.Microseconds() >= settings.SlowerThan && cmd.flags&skipSlowlog == 0
	spiked := settings.LatencyThreshold > 0 && took.Milliseconds() >= settings.LatencyThreshold
	if !slow && !spiked {
		return
	}
	second := c.engine.host.Clock.Now() / int64(time.Second)
	log.Lock()
	defer log.Unlock()
	if spiked {
		event := "command"
		if cmd.flags&fast != 0 {
			event = "fast-command"
		}
		if log.spikes == nil {
			log.spikes = map[string]spike{}
		}
		log.spikes[event] = spike{second, took.Milliseconds(), max(took.Milliseconds(), log.spikes[event].longestMillis)}
	}
	if slow {
		log.entries = append(log.entries, slowEntry{log.nextID, second, took.Microseconds(),
			abridged(redacted(cmd, args)), c.session.conn.RemoteAddr().String(), c.session.name})
		log.nextID++
		log.entries = log.entries[max(int64(len(log.entries))-settings.SlowLogLength, 0):]
	}
}

func abridged(args [][]byte) (texts []string) {
	const mostArgs, mostBytes = 32, 128
	for i, arg := range args {
		switch {
		case i == mostArgs-1 && len(args) > mostArgs:
			return append(texts, fmt.Sprintf("... (%d more arguments)", len(args)-i))
		case len(arg) > mostBytes:
			texts = append(texts, fmt.Sprintf("%s... (%d more bytes)", arg[:mostBytes], len(arg)-mostBytes))
		default:
			texts = append(texts, string(arg))
		}
	}
	return texts
}

func slowLogGet(c *call) error {
	count := int64(10)
	if len(c.args) > 3 {
		return errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try SLOWLOG HELP.", c.args[1])
	}
	if len(c.args) == 3 {
		var err error
		if count, err = parseInt(c.args[2]); err != nil || count < -1 {
			return replyError("ERR count should be greater than or equal to -1")
		}
	}
	log := &c.engine.slow
	log.Lock()
	defer log.Unlock()
	entries := log.entries
	if count >= 0 {
		entries = entries[max(int64(len(entries))-count, 0):]
	}
	c.out.Array(len(entries))
	for _, entry := range slices.Backward(entries) {
		c.out.Array(6)
		c.out.Int(entry.id)
		c.out.Int(entry.second)
		c.out.Int(entry.micros)
		_ = c.replyStrings(entry.args) // never fails
		c.out.BulkString(entry.address)
		c.out.BulkString(entry.name)
	}
	return nil
}

func slowLogLen(c *call) error {
	c.engine.slow.Lock()
	defer c.engine.slow.Unlock()
	return c.replyInt(int64(len(c.engine.slow.entries)))
}

func slowLogReset(c *call) error {
	c.engine.slow.Lock()
	defer c.engine.slow.Unlock()
	c.engine.slow.entries = nil
	return c.ok()
}

func latencyLatest(c *call) error {
	log := &c.engine.slow
	log.Lock()
	defer log.Unlock()
	c.out.Array(len(log.spikes))
	for _, event := range slices.Sorted(maps.Keys(log.spikes)) {
		s := log.spikes[event]
		c.out.Array(4)
		c.out.BulkString(event)
		c.out.Int(s.second)
		c.out.Int(s.lastMillis)
		c.out.Int(s.longestMillis)
	}
	return nil
}

func latencyReset(c *call) error {
	log := &c.engine.slow
	log.Lock()
	defer log.Unlock()
	before := len(log.spikes)
	if len(c.args) == 2 {
		clear(log.spikes)
	}
	for _, event := range c.args[2:] {
		delete(log.spikes, string(event))
	}
	return c.replyInt(int64(before - len(log.spikes)))
}
