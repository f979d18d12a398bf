package commands

import "github.com/cellserver/cellserver/internal/script"

const (
	errReadOnly    replyError = "READONLY You can't write against a read only replica."
	errNoReplicas  replyError = "NOREPLICAS Not enough good replicas to write."
	errPrimaryDown replyError = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
)

// roleRefusal is why the server's part in replication keeps the request from running, or nil.
func (c *call) roleRefusal() error {
	if node := c.engine.node; !node.Following() && !node.LacksReplicas() {
		return nil
	}
	return c.engine.roleRefusal(c.requestFlags())
}

func (c *call) scriptRoleRefusal(declared script.Flags) error {
	if c.meter == nil { // the log is being replayed
		return nil
	}
	var f flags
	if declared&(script.Declared|script.NoWrites) == script.Declared {
		f |= write
	}
	if declared&script.AllowStale != 0 {
		f |= stale
	}
	return c.engine.roleRefusal(f)
}

func (e *Engine) roleRefusal(f flags) error {
	switch {
	case f&write != 0 && e.node.Following():
		return errReadOnly
	case f&write != 0 && e.node.LacksReplicas():
		return errNoReplicas
	case f&stale == 0 && e.isStale():
		return errPrimaryDown
	case f&loading == 0 && e.phase.Load() == loadingData:
		return errLoading
	}
	return nil
}

func (e *Engine) isStale() bool {
	return e.node.Following() && !e.node.LinkUp() && !e.host.Settings.Load().ServeStale
}

// requestFlags are those of the row, except that EXEC has its commands' and PEEK is no write.
func (c *call) requestFlags() flags {
	switch t := c.session.multi; {
	case c.cmd.name == "exec" && t != nil:
		return t.flags&write | anyTime&^t.lacked
	case c.cmd.name == "cl.limit":
		_ = c.limits.Parse(c.args[1:])
		if c.limits.Peek {
			return c.cmd.flags &^ write
		}
	}
	return c.cmd.flags
}
