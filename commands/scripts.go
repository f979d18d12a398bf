package commands

import (
	"errors"
	"time"

	"github.com/cellserver/cellserver/internal/script"
)

func scriptCommands() []command {
	const evaluates = noScript | stale | skipMonitor | noMandatoryKeys | exclusive
	const operands = " numkeys [key [key ...]] [arg [arg ...]]"
	anyUse := []keySpec{{first: 2, step: 1, counted: true, use: "RW access update"}}
	onlyRead := []keySpec{{first: 2, step: 1, counted: true, use: "RO access"}}
	return []command{
		{name: "eval", arity: -3, flags: evaluates, acl: aclScripting, keys: anyUse, run: eval,
			syntax: "script" + operands, summary: "Runs a Lua script while nothing else runs."},
		{name: "evalsha", arity: -3, flags: evaluates, acl: aclScripting, keys: anyUse, run: evalSHA,
			syntax: "sha1" + operands, summary: "Runs a cached script."},
		{name: "eval_ro", arity: -3, flags: evaluates | readOnly, acl: aclScripting, keys: onlyRead, run: eval,
			syntax: "script" + operands, summary: "Runs a Lua script that may not write."},
		{name: "evalsha_ro", arity: -3, flags: evaluates | readOnly, acl: aclScripting, keys: onlyRead, run: evalSHA,
			syntax: "sha1" + operands, summary: "Runs a cached script that may not write."},
		{name: "script", arity: -2, summary: "Manages scripts."},
		{name: "script|load", arity: 3, flags: noScript | stale, acl: aclScripting, run: scriptLoad,
			syntax: "script", summary: "Caches a script and returns its SHA-1."},
		{name: "script|exists", arity: -3, flags: noScript, acl: aclScripting, run: scriptExists,
			syntax: "sha1 [sha1 ...]", summary: "Tells which scripts are cached."},
		{name: "script|flush", arity: -2, flags: noScript, acl: aclScripting, run: scriptFlush,
			syntax: "[ASYNC | SYNC]", summary: "Empties the cache of scripts."},
		{name: "script|kill", arity: 2, flags: noScript | allowBusy, acl: aclScripting, run: scriptKill,
			summary: "Ends a script that has run for too long, unless it has written."},
		helpCommand("script", aclScripting),
	}
}

// scripting is an engine's state for scripts.
type scripting struct {
	cache  script.Cache
	runner script.Runner
	// host belongs to whoever has the keyspace exclusively.
	host scriptHost
}

// eval is EVAL script numkeys [key ...] [arg ...], and EVAL_RO.
func eval(c *call) error {
	keyCount, err := c.parseKeyCount()
	if err != nil {
		return err
	}
	s, err := c.engine.scripts.cache.Compile(c.args[1], false)
	if err != nil {
		return err
	}
	return c.runScript(s, keyCount)
}

// evalSHA is EVALSHA sha1 numkeys [key ...] [arg ...], and EVALSHA_RO.
func evalSHA(c *call) error {
	const errNoScript replyError = "NOSCRIPT No matching script. Please use EVAL."
	if len(c.args[1]) != len(script.SHA{}) {
		return errNoScript
	}
	keyCount, err := c.parseKeyCount()
	if err != nil {
		return err
	}
	s := c.engine.scripts.cache.Find(c.args[1])
	if s == nil {
		return errNoScript
	}
	return c.runScript(s, keyCount)
}

func (c *call) parseKeyCount() (int, error) {
	count, err := parseInt(c.args[2])
	switch {
	case err != nil:
		return 0, err
	case count > int64(len(c.args[3:])):
		return 0, replyError("ERR Number of keys can't be greater than number of args")
	case count < 0:
		return 0, replyError("ERR Number of keys can't be negative")
	}
	return int(count), nil
}

func (c *call) runScript(s *script.Script, keyCount int) error {
	readOnlyCommand := c.cmd.flags&readOnly != 0
	if readOnlyCommand && s.Flags&(script.Declared|script.NoWrites) == script.Declared {
		return replyError("ERR Can not execute a script with write flag using *_ro command.")
	}
	if err := c.scriptRoleRefusal(s.Flags); err != nil {
		return err
	}
	if c.full && s.Flags&(script.Declared|script.NoWrites|script.AllowOOM) == script.Declared {
		return errOOM
	}
	host := &c.engine.scripts.host
	host.begin(c, readOnlyCommand || s.Flags&script.NoWrites != 0)
	host.inner.full = c.full && s.Flags&script.AllowOOM == 0
	defer host.end(c.tx.DB)
	const longest = 1 << 40 // milliseconds, which as a Duration do not overflow
	operands := c.args[3:]
	err := c.engine.scripts.runner.Run(script.Job{
		Script: s, Keys: operands[:keyCount], Args: operands[keyCount:], Host: host,
		Threshold: time.Duration(min(c.settings().BusyReplyThreshold, longest)) * time.Millisecond,
	}, &c.out)
	c.passedOn = host.inner.failure
	if host.wrote && errors.Is(err, script.ErrStopped) {
		c.engine.store.Taint()
		c.engine.node.Halt()
		c.engine.phase.Store(stopped)
	}
	return err
}

func scriptLoad(c *call) error {
	s, err := c.engine.scripts.cache.Compile(c.args[2], true)
	if err == nil {
		c.out.Bulk(s.SHA[:])
	}
	return err
}

func scriptExists(c *call) error {
	c.out.Array(len(c.args[2:]))
	for _, sha := range c.args[2:] {
		_ = c.replyFlag(c.engine.scripts.cache.Find(sha) != nil) // never fails
	}
	return nil
}

func scriptFlush(c *call) error {
	if len(c.args) > 3 || len(c.args) == 3 && !is(c.args[2], "sync") && !is(c.args[2], "async") {
		return replyError("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	c.engine.scripts.cache.Flush()
	return c.ok()
}

func scriptKill(c *call) error {
	if err := c.engine.scripts.runner.Kill(); err != nil {
		return err
	}
	return c.ok()
}
