package engine

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/internal/util/memlimit"
)

// scripting is an engine's state for scripts.
type scripting struct {
	cache     script.Cache
	functions *script.Registry
	runner    script.Runner
	// available is the memory that the process can have.
	available func() int64
}

// availableMemory follows the settings. Those of an embedded server do not tell, so it asks the system once.
func availableMemory(settings *config.Store) func() int64 {
	askOnce := sync.OnceValue(func() int64 {
		limits, _ := memlimit.Read(os.DirFS("/")) // what could be read will do
		return limits.ProcessLimit
	})
	return func() int64 {
		if limit := settings.Load().ProcessLimit; limit > 0 {
			return limit
		}
		return askOnce()
	}
}

func (s *scripting) maxMemory(settings *config.Settings) int64 {
	if settings.ScriptMaxMemory > 0 {
		return settings.ScriptMaxMemory
	}
	// The keys may take 70% of a container, and scripts with their garbage three times what they hold.
	return s.available() / 10
}

// Scripts returns the cache of compiled scripts.
func (e *Engine) Scripts() *script.Cache { return &e.scripts.cache }

// KillScript ends a busy script of one of the kinds, unless it has written.
func (e *Engine) KillScript(kinds script.Kinds) error { return e.scripts.runner.Kill(kinds) }

// BusyError is the refusal of a request that cannot run beside the script that is busy.
func (e *Engine) BusyError() error { return e.scripts.runner.BusyError() }

// RunScript runs s and writes its reply. It is for a row with the flags RunsScript and Exclusive, whose
// handler must change nothing itself and return what RunScript does: it is called again if the script has to run alone.
func (c *Call) RunScript(s *script.Script, keys, args [][]byte) error {
	if s.Flags&script.NoCluster != 0 && c.Settings().ClusterEnabled {
		return ReplyError("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	}
	declared := flagsOfScript(s.Flags)
	// A failing disk refuses the script's first write instead, so one that ends up only reading still runs.
	refusal := c.enterServer(declared, c.source.scriptChecks&^checkDisk)
	if refusal != nil {
		return refusal
	}
	if c.flags&ReadOnly != 0 && declared&Write != 0 {
		return ReplyError("ERR Can not execute a script with write flag using *_ro command.")
	}
	if c.host == nil {
		c.host = newScriptHost(c.Engine)
	}
	const longest = 1 << 40 // milliseconds, which as a Duration do not overflow
	settings := c.Settings()
	job := script.Job{
		Script: s, Keys: keys, Args: args, Host: c.host,
		Threshold: time.Duration(min(settings.BusyReplyThreshold, longest)) * time.Millisecond,
		MaxMemory: c.Engine.scripts.maxMemory(settings),
	}
	switch {
	case c.flags&Exclusive != 0:
		return c.runAlone(&job)
	case s.KeepsState():
		return c.startOverAlone()
	}
	return c.runBesideOthers(&job)
}

// runAlone runs a script that has the keyspace to itself.
func (c *Call) runAlone(job *script.Job) error {
	e, host, history := c.Engine, c.host, &job.Script.History
	if c.meter != nil {
		e.stats.scripts.alone.Add(1)
	}
	history.RanAlone()
	host.keepsGate = (history.SkipsTrial() || job.Script.KeepsState()) && !c.Nested()
	host.begin(c, job.Script.Flags)
	defer host.end(c.Tx.DB)
	job.Request = c.Args
	err := e.scripts.runner.Run(*job, &c.Out)
	if host.wrote && errors.Is(err, script.ErrStopped) {
		e.store.Taint()
		e.node.Halt()
		e.phase.Store(stopped)
	}
	return err
}

// startOverAlone leaves the gate and takes it exclusively. Meanwhile anything may happen,
// so the request is admitted again, and its handler looks for the script again.
func (c *Call) startOverAlone() error {
	c.Tx.Release()
	c.flags |= Exclusive
	switch err := c.enterServer(c.flags, c.checks); {
	case errors.Is(err, ErrStopped):
		c.Session.closing = true
		return script.ErrStopped
	case err != nil:
		return err
	}
	c.Tx.BeginExclusive()
	return c.Cmd.Run(c)
}

// admitScriptToQueue gives a request the flags of its script, so that its transaction is refused whole.
func (c *Call) admitScriptToQueue() error {
	flags := c.Cmd.Declares(c)
	if flags == 0 {
		return nil
	}
	declared := flagsOfScript(flags)
	c.flags = c.flags&^Stale | declared
	return c.enterServer(declared, c.source.scriptChecks&^checkDisk)
}

// flagsOfScript has a script admitted like a command, by what its first line declares.
func flagsOfScript(declared script.Flags) (f Flags) {
	if declared&(script.Declared|script.NoWrites) == script.Declared {
		f |= Write
	}
	if f&Write != 0 && declared&script.AllowOOM == 0 {
		f |= DenyOOM
	}
	if declared&script.AllowStale != 0 {
		f |= Stale
	}
	return f
}
