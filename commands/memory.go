package commands

import (
	"fmt"
	"runtime/metrics"
	"time"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/keyspace"
)

func memoryCommands() []command {
	key := []keySpec{keyAt(2, "RO")}
	object := func(word string, reply func(*call, keyspace.Details) error, summary string) command {
		return command{name: "object|" + word, arity: 3, flags: readOnly, acl: aclKeyspace, keys: key,
			run: func(c *call) error { return c.inspect(reply) }, syntax: "key", summary: summary}
	}
	return []command{
		{name: "memory", arity: -2, summary: "Looks at memory."},
		{name: "memory|usage", arity: -3, flags: readOnly, keys: key, run: memoryUsage,
			syntax: "key [SAMPLES count]", summary: "Tells how many bytes a key counts towards maxmemory. SAMPLES has no effect."},
		helpCommand("memory", 0),
		{name: "object", arity: -2, summary: "Looks at how a key is stored."},
		object("encoding", objectEncoding, "Names a key's form, in Redis's words."),
		object("freq", objectFrequency, "Tells how often a key is used, under an LFU policy."),
		object("idletime", objectIdleTime, "Tells how many seconds ago a key was used, unless the policy is LFU."),
		object("refcount", func(c *call, _ keyspace.Details) error { return c.replyInt(1) }, "Answers 1: no value is shared."),
		helpCommand("object", aclKeyspace),
	}
}

const errOOM replyError = "OOM command not allowed when used memory > 'maxmemory'."

// makeRoom comes before a request that may write. If memory stays full, it
// refuses what would add to it, and leaves c.full for limiters and scripts.
func (c *call) makeRoom() error {
	c.full = !c.tx.MakeRoom()
	if c.full && (c.cmd.flags&denyOOM != 0 || c.execsWith(denyOOM)) {
		return errOOM
	}
	return nil
}

func (c *call) inspect(reply func(*call, keyspace.Details) error) error {
	details := c.tx.Inspect(c.key(2))
	if !details.Exists {
		c.out.Null()
		return nil
	}
	return reply(c, details)
}

func memoryUsage(c *call) error {
	for options := c.args[3:]; len(options) > 0; options = options[2:] {
		if len(options) == 1 || !is(options[0], "samples") {
			return errSyntax
		}
		if n, err := parseInt(options[1]); err != nil {
			return err
		} else if n < 0 {
			return errSyntax
		}
	}
	return c.inspect(func(c *call, d keyspace.Details) error { return c.replyInt(d.Memory) })
}

func objectEncoding(c *call, d keyspace.Details) error {
	const longestEmbedded = 44
	encoding := "raw"
	_, isInteger := number.ParseInt(d.Text)
	switch {
	case d.Object != nil:
		encoding = d.Object.Encoding()
	case isInteger:
		encoding = "int"
	case len(d.Text) <= longestEmbedded:
		encoding = "embstr"
	}
	c.out.BulkString(encoding)
	return nil
}

const policyNote = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

func objectFrequency(c *call, d keyspace.Details) error {
	if d.Frequency < 0 {
		return replyError("ERR An LFU maxmemory policy is not selected, access frequency not tracked." + policyNote)
	}
	return c.replyInt(d.Frequency)
}

func objectIdleTime(c *call, d keyspace.Details) error {
	if d.Frequency >= 0 {
		return replyError("ERR An LFU maxmemory policy is selected, idle time not tracked." + policyNote)
	}
	return c.replyInt(int64(d.Idle / time.Second))
}

func (c *call) memoryInfo(r *report) {
	size := func(name string, n int64) {
		r.add(name, n)
		r.add(name+"_human", humanBytes(n))
	}
	runtimeBytes := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(runtimeBytes)
	used, held := c.engine.keyspace.Used(), int64(runtimeBytes[0].Value.Uint64()-runtimeBytes[1].Value.Uint64())
	size("used_memory", used)
	size("used_memory_rss", held)
	size("used_memory_peak", c.engine.usage.notePeak(used))
	r.add("used_memory_dataset", used)
	scripts, scriptBytes := c.engine.scripts.cache.Size()
	size("used_memory_scripts", int64(scriptBytes))
	r.add("number_of_cached_scripts", scripts)
	size("maxmemory", c.settings().Cap())
	r.add("maxmemory_policy", c.settings().Policy)
	r.add("mem_fragmentation_ratio", fmt.Sprintf("%.2f", float64(held)/float64(max(used, 1))))
	r.add("mem_allocator", "go")
}
