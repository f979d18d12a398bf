package commands

import (
	"errors"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/persistence"
)

func persistenceCommands() []command {
	const job = admin | noScript | noAsyncLoading
	return []command{
		{Name: "save", Arity: 1, Flags: job | noMulti, Run: save,
			Summary: "Saves a snapshot, and answers when it is on the disk. Other clients go on meanwhile."},
		{Name: "bgsave", Arity: -1, Flags: job, Run: backgroundSave,
			Syntax: "[SCHEDULE]", Summary: "Saves a snapshot in the background."},
		{Name: "lastsave", Arity: 1, Flags: anyTime | fast | allShards, ACL: aclAdmin | aclDangerous, Run: lastSave,
			Summary: "Tells when the last snapshot was saved."},
		{Name: "bgrewriteaof", Arity: 1, Flags: job, Run: backgroundRewrite,
			Summary: "Compacts the log in the background."},
		{Name: "shutdown", Arity: -1, Flags: admin | noScript | anyTime | noMulti | allowBusy, Run: shutdown,
			Syntax: "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", Summary: "Stops the server, after a snapshot if there are save rules."},
		{Name: "debug", Arity: -2, Flags: admin | noScript | anyTime, Run: debugCommand,
			Syntax: "RELOAD", Summary: "Saves a snapshot and loads it again, while everything else waits."},
	}
}

const errSaving replyError = "ERR Background save already in progress"

func save(c *call) error {
	c.Tx.Release()
	switch err := c.Engine.Store().Save(); {
	case errors.Is(err, persistence.ErrSaving):
		return errSaving
	case err != nil:
		return errorf("ERR %v", err)
	}
	return c.OK()
}

func backgroundSave(c *call) error {
	schedule := len(c.Args) == 2 && is(c.Args[1], "schedule")
	if len(c.Args) > 1 && !schedule {
		return errSyntax
	}
	if !c.Nested() {
		c.Tx.Release()
		switch err := c.Engine.Store().StartSave(); {
		case err == nil:
			return c.ReplyStatus("Background saving started")
		case errors.Is(err, persistence.ErrSaving):
			return errSaving
		case !schedule:
			return replyError("ERR Another child process is active (AOF?): can't BGSAVE right now. " +
				"Use BGSAVE SCHEDULE in order to schedule a BGSAVE whenever possible.")
		}
	}
	c.Engine.Store().Schedule(true, false)
	return c.ReplyStatus("Background saving scheduled")
}

func backgroundRewrite(c *call) error {
	if !c.Settings().AppendOnly {
		return replyError("ERR There is no log to rewrite, because appendonly is no")
	}
	if !c.Nested() {
		c.Tx.Release()
		switch err := c.Engine.Store().StartRewrite(); {
		case err == nil:
			return c.ReplyStatus("Background append only file rewriting started")
		case errors.Is(err, persistence.ErrRewriting):
			return replyError("ERR Background append only file rewriting already in progress")
		}
	}
	c.Engine.Store().Schedule(false, true)
	return c.ReplyStatus("Background append only file rewriting scheduled")
}

func lastSave(c *call) error { return c.ReplyInt(c.Engine.Store().Status(c.Tx).LastSave) }

// applyLogSetting follows a CONFIG SET of appendonly. Where it cannot wait, the
// background work does the same a moment later.
func applyLogSetting(c *call) error {
	if c.Nested() || c.Engine.Loading() {
		return nil
	}
	c.Tx.Release()
	if err := c.Engine.Store().ApplyLogSetting(); err != nil {
		return errorf("MISCONF The setting is changed, but the files cannot follow it yet: %v", err)
	}
	return nil
}

func shutdown(c *call) error {
	var how engine.StopOptions
	for _, arg := range c.Args[1:] {
		switch {
		case is(arg, "abort") && len(c.Args) == 2:
			return replyError("ERR No shutdown in progress.")
		case is(arg, "save") && how.Save != persistence.SaveNever:
			how.Save = persistence.SaveAlways
		case is(arg, "nosave") && how.Save != persistence.SaveAlways:
			how.Save = persistence.SaveNever
		case is(arg, "force"):
			how.Force = true
		case is(arg, "now"):
			how.Now = true
		default:
			return errSyntax
		}
	}
	if c.BesideBusyScript() && how.Save != persistence.SaveNever {
		return c.Engine.BusyError()
	}
	c.Tx.Release()
	if err := c.Engine.Stop(how); err != nil && !c.Engine.Stopped() {
		return replyError("ERR Errors trying to SHUTDOWN. Check logs.")
	}
	c.Session.HangUp() // with no reply, as in Redis
	return nil
}

func debugCommand(c *call) error {
	switch allowed := c.Settings().Debug; {
	case allowed == "no" || allowed == "local" && !engine.IsLocal(c.Session.Conn().RemoteAddr()):
		return replyError("ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", " +
			"you can run it from a local connection, otherwise you need to set this option in the configuration file, " +
			"and then restart the server.")
	case len(c.Args) != 2 || !is(c.Args[1], "reload"):
		return errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Only DEBUG RELOAD is served.", words.Quote(c.Args[1]))
	case c.Nested():
		return engine.ErrNotInMulti
	case c.Engine.Loading():
		return engine.ErrLoading
	}
	c.Tx.Release()
	if err := c.Engine.Store().Reload(); err != nil {
		return errorf("ERR %v", err)
	}
	return c.OK()
}

func persistenceInfo(c *call, r *report) {
	status := c.Engine.Store().Status(c.Tx)
	logFault, saveFault := c.Engine.Store().Faults()
	health := func(failed bool) string {
		if failed {
			return "err"
		}
		return "ok"
	}
	isLoading := c.Engine.Loading()
	r.flag("loading", isLoading)
	r.flag("async_loading", false)
	if isLoading {
		r.add("loading_total_bytes", status.TotalBytes)
		r.add("loading_loaded_bytes", status.LoadedBytes)
	}
	r.add("skipped_unsupported", status.Skipped)
	r.add("rdb_changes_since_last_save", status.Unsaved)
	r.flag("rdb_bgsave_in_progress", status.Saving)
	r.add("rdb_last_save_time", status.LastSave)
	r.add("rdb_last_bgsave_status", health(saveFault != nil))
	r.add("rdb_saves", r.stats.Saves)
	r.flag("aof_enabled", c.Settings().AppendOnly)
	r.flag("aof_rewrite_in_progress", status.Rewriting)
	r.flag("aof_rewrite_scheduled", status.RewriteScheduled)
	r.add("aof_last_bgrewrite_status", health(status.RewriteFailed))
	r.add("aof_rewrites", r.stats.Rewrites)
	r.add("aof_last_write_status", health(logFault != nil))
	if c.Settings().AppendOnly {
		r.add("aof_current_size", status.LogSize)
		r.add("aof_base_size", status.BaseSize)
	}
}
