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
		return command{Name: "object|" + word, Arity: 3, Flags: readOnly | inspects, ACL: aclKeyspace, Keys: key,
			Run: func(c *call) error { return inspect(c, reply) }, Syntax: "key", Summary: summary}
	}
	return []command{
		{Name: "memory", Arity: -2, Summary: "Looks at memory."},
		{Name: "memory|usage", Arity: -3, Flags: readOnly | inspects, Keys: key, Run: memoryUsage,
			Syntax: "key [SAMPLES count]", Summary: "Tells how many bytes a key counts towards maxmemory. SAMPLES has no effect."},
		helpCommand("memory", 0),
		{Name: "object", Arity: -2, Summary: "Looks at how a key is stored."},
		object("encoding", objectEncoding, "Names a key's form, in Redis's words."),
		object("freq", objectFrequency, "Tells how often a key is used, under an LFU policy."),
		object("idletime", objectIdleTime, "Tells how many seconds ago a key was used, unless the policy is LFU."),
		object("refcount", func(c *call, _ keyspace.Details) error { return c.ReplyInt(1) }, "Answers 1: no value is shared."),
		helpCommand("object", aclKeyspace),
	}
}

func inspect(c *call, reply func(*call, keyspace.Details) error) error {
	details := c.Tx.Inspect(c.Key(2))
	if !details.Exists {
		c.Out.Null()
		return nil
	}
	return reply(c, details)
}

func memoryUsage(c *call) error {
	for options := c.Args[3:]; len(options) > 0; options = options[2:] {
		if len(options) == 1 || !is(options[0], "samples") {
			return errSyntax
		}
		if n, err := parseInt(options[1]); err != nil {
			return err
		} else if n < 0 {
			return errSyntax
		}
	}
	return inspect(c, func(c *call, d keyspace.Details) error { return c.ReplyInt(d.Memory) })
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
	c.Out.BulkString(encoding)
	return nil
}

const policyNote = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

func objectFrequency(c *call, d keyspace.Details) error {
	if d.Frequency < 0 {
		return replyError("ERR An LFU maxmemory policy is not selected, access frequency not tracked." + policyNote)
	}
	return c.ReplyInt(d.Frequency)
}

func objectIdleTime(c *call, d keyspace.Details) error {
	if d.Frequency >= 0 {
		return replyError("ERR An LFU maxmemory policy is selected, idle time not tracked." + policyNote)
	}
	return c.ReplyInt(int64(d.Idle / time.Second))
}

func memoryInfo(c *call, r *report) {
	size := func(name string, n int64) {
		r.add(name, n)
		r.add(name+"_human", humanBytes(n))
	}
	runtimeBytes := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(runtimeBytes)
	used, held := c.Engine.Keyspace().Used(), int64(runtimeBytes[0].Value.Uint64()-runtimeBytes[1].Value.Uint64())
	size("used_memory", used)
	size("used_memory_rss", held)
	size("used_memory_peak", max(r.stats.PeakMemory, used))
	r.add("used_memory_dataset", used)
	scripts, scriptBytes := c.Engine.Scripts().Size()
	libraries, functions := c.Engine.Functions().Counts()
	libraryBytes, withState := c.Engine.Functions().Memory()
	r.add("used_memory_scripts_eval", scriptBytes)
	r.add("used_memory_functions", libraryBytes)
	r.add("used_memory_vm_functions", withState)
	size("used_memory_scripts", int64(scriptBytes)+libraryBytes)
	r.add("number_of_cached_scripts", scripts)
	r.add("number_of_functions", functions)
	r.add("number_of_libraries", libraries)
	size("maxmemory", c.Settings().Cap())
	r.add("maxmemory_policy", c.Settings().Policy)
	r.add("mem_fragmentation_ratio", fmt.Sprintf("%.2f", float64(held)/float64(max(used, 1))))
	r.add("mem_allocator", "go")
}
