package commands

import (
	"errors"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/persistence"
)

func persistenceCommands() []command {
	const job = admin | noScript | noAsyncLoading
	return []command{
		{name: "save", arity: 1, flags: job | noMulti, run: save,
			summary: "Saves a snapshot, and answers when it is on the disk. Other clients go on meanwhile."},
		{name: "bgsave", arity: -1, flags: job, run: backgroundSave,
			syntax: "[SCHEDULE]", summary: "Saves a snapshot in the background."},
		{name: "lastsave", arity: 1, flags: anyTime | fast | allShards, acl: aclAdmin | aclDangerous, run: lastSave,
			summary: "Tells when the last snapshot was saved."},
		{name: "bgrewriteaof", arity: 1, flags: job, run: backgroundRewrite,
			summary: "Compacts the log in the background."},
		{name: "shutdown", arity: -1, flags: admin | noScript | anyTime | noMulti | allowBusy, run: shutdown,
			syntax: "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]", summary: "Stops the server, after a snapshot if there are save rules."},
		{name: "debug", arity: -2, flags: admin | noScript | anyTime, run: debugCommand,
			syntax: "RELOAD", summary: "Saves a snapshot and loads it again, while everything else waits."},
	}
}

const errSaving replyError = "ERR Background save already in progress"

func (c *call) replyStatus(text string) error {
	c.out.Status(text)
	return nil
}

func save(c *call) error {
	c.tx.Release()
	switch err := c.engine.store.Save(); {
	case errors.Is(err, persistence.ErrSaving):
		return errSaving
	case err != nil:
		return errorf("ERR %v", err)
	}
	return c.ok()
}

func backgroundSave(c *call) error {
	schedule := len(c.args) == 2 && is(c.args[1], "schedule")
	if len(c.args) > 1 && !schedule {
		return errSyntax
	}
	if !c.inExec {
		c.tx.Release()
		switch err := c.engine.store.StartSave(); {
		case err == nil:
			return c.replyStatus("Background saving started")
		case errors.Is(err, persistence.ErrSaving):
			return errSaving
		case !schedule:
			return replyError("ERR Another child process is active (AOF?): can't BGSAVE right now. " +
				"Use BGSAVE SCHEDULE in order to schedule a BGSAVE whenever possible.")
		}
	}
	c.engine.store.Schedule(true, false)
	return c.replyStatus("Background saving scheduled")
}

func backgroundRewrite(c *call) error {
	if !c.settings().AppendOnly {
		return replyError("ERR There is no log to rewrite, because appendonly is no")
	}
	if !c.inExec {
		c.tx.Release()
		switch err := c.engine.store.StartRewrite(); {
		case err == nil:
			return c.replyStatus("Background append only file rewriting started")
		case errors.Is(err, persistence.ErrRewriting):
			return replyError("ERR Background append only file rewriting already in progress")
		}
	}
	c.engine.store.Schedule(false, true)
	return c.replyStatus("Background append only file rewriting scheduled")
}

func lastSave(c *call) error { return c.replyInt(c.engine.store.Status(c.tx).LastSave) }

// applyLogSetting follows a CONFIG SET of appendonly. Where it cannot wait, the
// background work does the same a moment later.
func (c *call) applyLogSetting() error {
	if c.inExec || c.engine.phase.Load() != serving {
		return nil
	}
	c.tx.Release()
	if err := c.engine.store.ApplyLogSetting(); err != nil {
		return errorf("MISCONF The setting is changed, but the files cannot follow it yet: %v", err)
	}
	return nil
}

func shutdown(c *call) error {
	var how stopOptions
	for _, arg := range c.args[1:] {
		switch {
		case is(arg, "abort") && len(c.args) == 2:
			return replyError("ERR No shutdown in progress.")
		case is(arg, "save") && how.save != persistence.SaveNever:
			how.save = persistence.SaveAlways
		case is(arg, "nosave") && how.save != persistence.SaveAlways:
			how.save = persistence.SaveNever
		case is(arg, "force"):
			how.force = true
		case is(arg, "now"):
			how.now = true
		default:
			return errSyntax
		}
	}
	if c.busy && how.save != persistence.SaveNever {
		return errBusy
	}
	c.tx.Release()
	if c.engine.stop(how) != nil && c.engine.phase.Load() != stopped {
		return replyError("ERR Errors trying to SHUTDOWN. Check logs.")
	}
	c.session.closing = true // with no reply, as in Redis
	return nil
}

func debugCommand(c *call) error {
	switch allowed := c.settings().Debug; {
	case allowed == "no" || allowed == "local" && !isLocal(c.session.conn.RemoteAddr()):
		return replyError("ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", " +
			"you can run it from a local connection, otherwise you need to set this option in the configuration file, " +
			"and then restart the server.")
	case len(c.args) != 2 || !is(c.args[1], "reload"):
		return errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Only DEBUG RELOAD is served.", words.Quote(c.args[1]))
	case c.inExec:
		return errNotInMulti
	case c.engine.phase.Load() != serving:
		return errLoading
	}
	c.tx.Release()
	if err := c.engine.store.Reload(); err != nil {
		return errorf("ERR %v", err)
	}
	return c.ok()
}

func (c *call) persistenceInfo(r *report) {
	status := c.engine.store.Status(c.tx)
	logFault, saveFault := c.engine.store.Faults()
	health := func(failed bool) string {
		if failed {
			return "err"
		}
		return "ok"
	}
	isLoading := c.engine.phase.Load() == loadingData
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
	r.add("rdb_saves", status.Saves-c.engine.usage.savesBefore.Load())
	r.flag("aof_enabled", c.settings().AppendOnly)
	r.flag("aof_rewrite_in_progress", status.Rewriting)
	r.flag("aof_rewrite_scheduled", status.RewriteScheduled)
	r.add("aof_last_bgrewrite_status", health(status.RewriteFailed))
	r.add("aof_rewrites", status.Rewrites-c.engine.usage.rewritesBefore.Load())
	r.add("aof_last_write_status", health(logFault != nil))
	if c.settings().AppendOnly {
		r.add("aof_current_size", status.LogSize)
		r.add("aof_base_size", status.BaseSize)
	}
}
