package commands

import (
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/script"
)

func scriptCommands() []command {
	const evaluates = noScript | stale | skipMonitor | noMandatoryKeys | exclusive | runsScript
	const operands = " numkeys [key [key ...]] [arg [arg ...]]"
	anyUse := []keySpec{countedKeys(2, "RW access update")}
	onlyRead := []keySpec{countedKeys(2, "RO access")}
	// Redis before 7 could log scripts whole.
	return []command{
		{Name: "eval", Arity: -3, Flags: evaluates | logged, ACL: aclScripting, Keys: anyUse, Run: eval,
			Declares: textFlags, Syntax: "script" + operands, Summary: "Runs a Lua script atomically."},
		{Name: "evalsha", Arity: -3, Flags: evaluates | logged, ACL: aclScripting, Keys: anyUse, Run: evalSHA,
			Declares: cachedFlags, Syntax: "sha1" + operands, Summary: "Runs a cached script."},
		{Name: "eval_ro", Arity: -3, Flags: evaluates | readOnly, ACL: aclScripting, Keys: onlyRead, Run: eval,
			Declares: textFlags, Syntax: "script" + operands, Summary: "Runs a Lua script that may not write."},
		{Name: "evalsha_ro", Arity: -3, Flags: evaluates | readOnly, ACL: aclScripting, Keys: onlyRead, Run: evalSHA,
			Declares: cachedFlags, Syntax: "sha1" + operands, Summary: "Runs a cached script that may not write."},
		{Name: "script", Arity: -2, Summary: "Manages scripts."},
		{Name: "script|load", Arity: 3, Flags: noScript | stale | logged, ACL: aclScripting, Run: scriptLoad,
			Syntax: "script", Summary: "Caches a script and returns its SHA-1."},
		{Name: "script|exists", Arity: -3, Flags: noScript, ACL: aclScripting, Run: scriptExists,
			Syntax: "sha1 [sha1 ...]", Summary: "Tells which scripts are cached."},
		{Name: "script|flush", Arity: -2, Flags: noScript | logged, ACL: aclScripting, Run: scriptFlush,
			Syntax: "[ASYNC | SYNC]", Summary: "Empties the cache of scripts."},
		{Name: "script|kill", Arity: 2, Flags: noScript | allowBusy, ACL: aclScripting, Run: scriptKill,
			Summary: "Ends a script that has run for too long, unless it has written."},
		helpCommand("script", aclScripting),
	}
}

// eval is EVAL script numkeys [key ...] [arg ...], and EVAL_RO.
func eval(c *call) error {
	keyCount, err := parseKeyCount(c)
	if err != nil {
		return err
	}
	s, err := c.Engine.Scripts().Compile(c.Args[1], false)
	if err != nil {
		return err
	}
	return runScript(c, s, keyCount)
}

// evalSHA is EVALSHA sha1 numkeys [key ...] [arg ...], and EVALSHA_RO.
func evalSHA(c *call) error {
	const errNoScript replyError = "NOSCRIPT No matching script. Please use EVAL."
	if len(c.Args[1]) != len(script.SHA{}) {
		return errNoScript
	}
	keyCount, err := parseKeyCount(c)
	if err != nil {
		return err
	}
	s := c.Engine.Scripts().Find(c.Args[1])
	if s == nil {
		return errNoScript
	}
	return runScript(c, s, keyCount)
}

func textFlags(c *call) script.Flags { return script.FlagsOf(c.Args[1]) }

func cachedFlags(c *call) script.Flags {
	if s := c.Engine.Scripts().Find(c.Args[1]); s != nil {
		return s.Flags
	}
	return 0
}

func parseKeyCount(c *call) (int, error) {
	count, err := parseInt(c.Args[2])
	switch {
	case err != nil:
		return 0, err
	case count > int64(len(c.Args[3:])):
		return 0, replyError("ERR Number of keys can't be greater than number of args")
	case count < 0:
		return 0, replyError("ERR Number of keys can't be negative")
	}
	return int(count), nil
}

func runScript(c *call, s *script.Script, keyCount int) error {
	operands := c.Args[3:]
	return c.RunScript(s, operands[:keyCount], operands[keyCount:])
}

func scriptLoad(c *call) error {
	s, err := c.Engine.Scripts().Compile(c.Args[2], true)
	if err == nil {
		c.Out.Bulk(s.SHA[:])
	}
	return err
}

func scriptExists(c *call) error {
	c.Out.Array(len(c.Args[2:]))
	for _, sha := range c.Args[2:] {
		_ = c.ReplyFlag(c.Engine.Scripts().Find(sha) != nil) // never fails
	}
	return nil
}

func scriptFlush(c *call) error {
	if len(c.Args) > 3 || len(c.Args) == 3 && !is(c.Args[2], "sync") && !is(c.Args[2], "async") {
		return replyError("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	c.Engine.Scripts().Flush()
	return c.OK()
}

func scriptKill(c *call) error {
	if err := c.Engine.KillScript(script.Evaluated); err != nil {
		return err
	}
	return c.OK()
}

// scriptRunsInfo tells an operator why scripts do not run in parallel.
func scriptRunsInfo(stats *engine.Stats, r *report) {
	undone := &stats.ScriptsUndone
	r.add("script_runs_alone", stats.ScriptsAlone)
	r.add("script_runs_undone_by_contention", undone[engine.UndoneByContention])
	r.add("script_runs_undone_by_command", undone[engine.UndoneByCommand])
	r.add("script_runs_undone_by_size", undone[engine.UndoneBySize])
	r.add("script_runs_undone_by_time", undone[engine.UndoneByTime])
}
