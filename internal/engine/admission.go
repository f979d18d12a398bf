package engine

import (
	"cmp"
	"errors"
)

// checks is a set of steps of admission. Which of them apply depends on the [source].
type checks uint16

const (
	checkConnection checks = 1 << iota // the client's login, transaction and subscriptions
	checkAccess                        // its user's rules
	checkScript                        // a script must still be allowed to begin writing
	checkReadOnly                      // the script has promised not to write
	checkTrial                         // the script may yet be undone
	checkLoading
	checkDisk
	checkMemory
	checkPrimary  // a replica takes no writes
	checkReplicas // min-replicas-to-write
	checkLink     // replica-serve-stale-data
	checkSlot     // in a cluster, the keys must be this node's
	checkScriptSlot
	makeRoom // evict first, if the request may need memory
	passGate // the request stands alone, and takes its own locks

	checkWrites = checkDisk | checkMemory | checkPrimary | checkReplicas
	checkServer = checkWrites | checkLoading | checkLink
)

// Each source has its own words for these refusals.
var (
	errUnknown    = errors.New("no such command")
	errWrongArity = errors.New("wrong number of arguments")
	errBarred     = errors.New("the command may not come from this source")
)

// ErrStopped is the refusal of an engine that has stopped. A client is not told, but closed.
var ErrStopped = errors.New("the server has stopped")

// Refusals that are the same for every source.
const (
	errNoAuth         ReplyError = "NOAUTH Authentication required."
	errReadOnlyScript ReplyError = "ERR Write commands are not allowed from read-only scripts."

	ErrNotInMulti  ReplyError = "ERR Command not allowed inside a transaction"
	ErrLoading     ReplyError = "LOADING Redis is loading the dataset in memory"
	ErrOOM         ReplyError = "OOM command not allowed when used memory > 'maxmemory'."
	ErrReadOnly    ReplyError = "READONLY You can't write against a read only replica."
	ErrNoReplicas  ReplyError = "NOREPLICAS Not enough good replicas to write."
	ErrPrimaryDown ReplyError = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
)

// admit lets a request from any source in, to run or be queued, or returns why not.
// On the way it makes room in memory and passes the gate, if the source's checks say so.
func (c *Call) admit() error {
	cmd, s, src, checks := c.Cmd, c.Session, c.source, c.checks
	switch {
	case cmd == nil:
		return errUnknown
	case !cmd.Accepts(len(c.Args)):
		return errWrongArity
	}
	f := cmd.flagsFor(c.Args)
	if f&RunsQueue != 0 && s.multi != nil {
		f = s.multi.addFlagsTo(f)
	}
	if f&RunsScript != 0 {
		f = c.flagsForTrial(f)
	}
	c.flags = f
	hasConnection := checks&checkConnection != 0
	switch {
	case f&src.bars != 0, src.needs != 0 && cmd.Flags&src.needs == 0:
		return errBarred
	case hasConnection && s.NeedsAuth() && f&NoAuth == 0:
		return errNoAuth
	case hasConnection && s.multi != nil && f&NoMulti != 0:
		return ErrNotInMulti
	}
	if checks&checkAccess != 0 && s.restricted.Load() {
		if denied := c.deniedTo(s.user.Load()); denied != notDenied {
			return denied
		}
	}
	switch {
	case hasConnection && c.InSubscribedMode() && f&WhileSubscribed == 0:
		return errWhileSubscribed(cmd)
	case checks&checkReadOnly != 0 && f&(Write|Publishes) != 0:
		return cmp.Or(c.Engine.roleRefusal(f, checks&checkLink), error(errReadOnlyScript))
	case checks&checkLoading != 0 && cmd.Flags&Loading == 0 && c.Engine.Loading():
		return c.orMisrouted(ErrLoading) // before the gate, which a load holds
	}
	err := c.enterServer(f, checks)
	if err == nil && checks&checkScriptSlot != 0 {
		err = c.host.admitToSlot()
	}
	if err != nil {
		return c.orMisrouted(err)
	}
	if f&RunsScript != 0 && c.getsQueued() {
		return c.admitScriptToQueue()
	}
	if checks&checkScript != 0 && f&Write != 0 {
		err = c.host.beginWrite()
	}
	if checks&checkTrial != 0 && err == nil {
		return c.admitToTrial()
	}
	return err
}

func errWhileSubscribed(cmd *Command) error {
	return Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET "+
		"are allowed in this context", cmd.Name)
}

// enterServer is the half of admit that is about the server's state. A script
// goes through it again, with the flags that its first line declares.
func (c *Call) enterServer(f Flags, checks checks) error {
	e := c.Engine
	if checks&checkDisk != 0 && f&(Write|ReportsDisk) != 0 {
		if err := e.diskRefusal(); err != nil && (f&Write != 0 || !c.InScript()) {
			return err
		}
	}
	if checks&makeRoom != 0 {
		c.MemoryFull = false
		if f&(Write|DenyOOM|Exclusive|RunsScript) != 0 {
			hasRoom := c.Tx.MakeRoom()
			// A replica holds whatever its primary does, and a write that a pause holds is judged when that ends.
			c.MemoryFull = !hasRoom && !e.node.Following() && !e.WritesPaused()
		}
	}
	if c.MemoryFull && checks&checkMemory != 0 && f&DenyOOM != 0 {
		return ErrOOM
	}
	if checks&passGate != 0 {
		entered := c.Tx.Enter(f&Exclusive != 0 && !c.getsQueued())
		c.besideBusyScript = !entered
		switch {
		case e.Stopped():
			return ErrStopped
		case !entered && f&AllowBusy == 0:
			return e.BusyError()
		}
	}
	// The slots, the role and the pause change only under the exclusive gate, so now they hold.
	if checks&checkSlot != 0 {
		if err := c.admitToSlot(); err != nil {
			return err
		}
	}
	if !e.node.Following() && !e.node.LacksReplicas() && !e.WritesPaused() {
		return nil
	}
	return c.refuseOrHold(f, checks)
}

func (c *Call) refuseOrHold(f Flags, checks checks) error {
	err := c.Engine.roleRefusal(f, checks)
	if err == nil && checks&passGate != 0 && c.isHeld(f) {
		c.held = true
		return errHeld
	}
	return err
}

func (e *Engine) roleRefusal(f Flags, checks checks) error {
	switch {
	case checks&checkPrimary != 0 && f&Write != 0 && e.node.Following():
		return ErrReadOnly
	case checks&checkReplicas != 0 && f&Write != 0 && e.node.LacksReplicas():
		return ErrNoReplicas
	case checks&checkLink != 0 && f&Stale == 0 && e.isStale():
		return ErrPrimaryDown
	case checks&checkLoading != 0 && f&Loading == 0 && e.Loading():
		return ErrLoading
	}
	return nil
}
