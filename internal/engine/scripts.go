package engine

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/script"
)

// scripting is an engine's state for scripts.
type scripting struct {
	cache  script.Cache
	runner script.Runner
	// available is the memory that the process can have.
	available func() int64
	// host belongs to whoever has the keyspace exclusively.
	host scriptHost
}

func (s *scripting) maxMemory(settings *config.Settings) int64 {
	if settings.ScriptMaxMemory > 0 {
		return settings.ScriptMaxMemory
	}
	return s.available() / 4
}

// Scripts returns the cache of compiled scripts.
func (e *Engine) Scripts() *script.Cache { return &e.scripts.cache }

// KillScript ends the script that is running, unless it has written.
func (e *Engine) KillScript() error { return e.scripts.runner.Kill() }

// RunScript runs s and writes its reply. It is for a row with the flag Exclusive.
func (c *Call) RunScript(s *script.Script, keys, args [][]byte) error {
	declared := flagsOfScript(s.Flags)
	if c.flags&ReadOnly != 0 && declared&Write != 0 {
		return ReplyError("ERR Can not execute a script with write flag using *_ro command.")
	}
	// A failing disk refuses the script's first write instead, so one that ends up only reading still runs.
	refusal := c.enterServer(declared, c.source.scriptChecks&^checkDisk)
	if refusal != nil {
		return refusal
	}
	e := c.Engine
	host := &e.scripts.host
	host.begin(c, s.Flags)
	defer host.end(c.Tx.DB)
	const longest = 1 << 40 // milliseconds, which as a Duration do not overflow
	err := e.scripts.runner.Run(script.Job{
		Script: s, Keys: keys, Args: args, Host: host,
		Threshold: time.Duration(min(c.Settings().BusyReplyThreshold, longest)) * time.Millisecond,
		MaxMemory: e.scripts.maxMemory(c.Settings()),
	}, &c.Out)
	c.scriptFailure = host.inner.failure
	if host.wrote && errors.Is(err, script.ErrStopped) {
		e.store.Taint()
		e.node.Halt()
		e.phase.Store(stopped)
	}
	return err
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

// A scriptHost runs the commands of the script in progress, inside the
// transaction of the request that started it.
type scriptHost struct {
	inner Call
	wrote bool
}

func (h *scriptHost) begin(outer *Call, declared script.Flags) {
	c := &h.inner
	c.Tx, c.Session, c.Engine = outer.Tx, outer.Session, outer.Engine
	c.meter, c.Decider = outer.meter, outer.Decider
	c.MemoryFull = outer.MemoryFull && declared&script.AllowOOM == 0
	c.takeFrom(fromScript)
	c.checks |= outer.source.scriptChecks &^ checkLoading // a load waits for the script to end
	if outer.flags&ReadOnly != 0 || declared&script.NoWrites != 0 {
		c.checks |= checkReadOnly
	}
	h.wrote = false
}

// beginWrite admits the script's first write. From then on it must finish, so no later one is refused.
func (h *scriptHost) beginWrite() error {
	if err := h.inner.Engine.scripts.runner.BeginWrite(); err != nil {
		return err
	}
	h.wrote = true
	h.inner.checks &^= checkScript | checkWrites
	return nil
}

// end returns to the database that the script began in.
func (h *scriptHost) end(db int) {
	h.inner.Tx.DB = db
	replies := h.inner.Out.Buf
	if cap(replies) > maxKeptReplyBuffer {
		replies = nil
	}
	h.inner.Limits.Reset()
	h.inner = Call{Limits: h.inner.Limits}
	h.inner.Out.Buf = replies
}

func (h *scriptHost) Call(args [][]byte, resp3 bool) []byte {
	c := &h.inner
	c.Request = Request{Cmd: c.Engine.table.Find(args), Args: args}
	c.Out.Buf, c.Out.RESP3 = c.Out.Buf[:0], resp3
	c.route()
	return c.Out.Buf
}

func (h *scriptHost) Permits(args [][]byte) (bool, error) {
	cmd := h.inner.Engine.table.Find(args)
	switch {
	case cmd == nil:
		return false, ReplyError("ERR Invalid command passed to redis.acl_check_cmd()")
	case !cmd.Accepts(len(args)):
		return false, ReplyError("ERR Wrong number of args for redis.acl_check_cmd()")
	}
	return h.inner.Session.denies(&Request{Cmd: cmd, Args: args}) == notDenied, nil
}

func (h *scriptHost) Log(level slog.Level, message string) {
	h.inner.Engine.host.Log.Log(context.Background(), level, "a script says", "message", message)
}
