package engine

import (
	"errors"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	// maxTrials is how often a script is tried, each time with the shards that it lacked, before it runs alone.
	maxTrials = 4
	// So many runs are made alone, starting with the one whose trial failed. A trial that ran out of time has wasted more.
	skipsAfterFailure, skipsAfterTimeout = 1, 64
)

// An UndoCause is why a script's run was undone.
type UndoCause uint8

const (
	notUndone UndoCause = iota
	// UndoneByContention is for a key that the script had not declared, and whose shard it could not have at once.
	UndoneByContention
	// UndoneByCommand is for something that cannot be taken back, or that needs the whole keyspace.
	UndoneByCommand
	// UndoneBySize is for more changes than are worth keeping a copy of, or more memory than others have left.
	UndoneBySize
	// UndoneByTime is for a script that might become busy, or a command for the slow log.
	UndoneByTime
	undoCauses
)

// scriptStats count the runs that did not go well beside others. Those that did touch nothing that cores share.
type scriptStats struct {
	alone  atomic.Int64
	undone [undoCauses]atomic.Int64
}

// A trial is a run of a script beside other requests, under the shared gate and the shards of its
// keys. Nothing that it does can be seen before it ends, so it can be undone and run again.
type trial struct {
	script.Trier
	// held are the shards that it has, and after UndoneByContention also those that it lacked.
	held  keyspace.Shards
	cause UndoCause
	meter meter
	// These are from before the run.
	replyStart        int
	commands          int64
	overflowed, wrote bool
}

func (t *trial) abandon(cause UndoCause) {
	if t.cause == notUndone {
		t.cause = cause
		t.Abandon()
	}
}

func (c *Call) onTrial() bool { return c.checks&checkTrial != 0 }

// flagsForTrial lets a request that runs a script do without the exclusive gate, if it stands alone.
func (c *Call) flagsForTrial(f Flags) Flags {
	if c.Nested() || c.Session.multi != nil || c.host != nil && c.host.keepsGate || c.Engine.monitors.list.Load() != nil {
		return f
	}
	c.Tx.ForgetTime() // the script is timed from its transaction's reading
	return f &^ Exclusive
}

// runBesideOthers tries a script, and runs it alone if that fails.
func (c *Call) runBesideOthers(job *script.Job) error {
	t, history := &c.host.trial, &job.Script.History
	if history.SkipsTrial() {
		return c.startOverAlone()
	}
	if len(c.Upcoming) > 0 {
		c.Tx.PrefetchObjects()
	}
	t.held = c.shards()
	for trials := 1; ; trials++ {
		err := c.try(job)
		if t.cause == notUndone {
			history.Succeeded()
			return err
		}
		c.Engine.stats.scripts.undone[t.cause].Add(1)
		if t.cause != UndoneByContention || trials == maxTrials {
			break
		}
		c.Tx.Commit()
		c.Tx.ForgetTime()
		c.Tx.Begin(t.held)
	}
	if t.cause == UndoneByTime {
		history.Failed(skipsAfterTimeout)
	} else {
		history.Failed(skipsAfterFailure)
	}
	return c.startOverAlone()
}

// try runs a script once. If that leaves the trial with a cause, or panics, nothing has happened.
func (c *Call) try(job *script.Job) error {
	h, t, s := c.host, &c.host.trial, c.Session
	t.cause = notUndone
	t.replyStart, t.overflowed, t.commands, t.wrote = len(c.Out.Buf), c.Out.Overflowed, s.profile.Commands, s.wrote
	h.begin(c, job.Script.Flags)
	h.inner.checks |= checkTrial
	h.inner.meter = &t.meter
	c.Tx.BeginTrial()
	c.Decider.BeginTrial()
	keep, db := false, c.Tx.DB
	defer func() {
		c.endTrial(keep)
		h.end(db)
	}()
	err := t.Try(&c.Engine.scripts.runner, job, &c.Out)
	if t.cause == notUndone && err != nil {
		t.cause = causeOf(err, job.Script)
	}
	keep = t.cause == notUndone
	return err
}

// causeOf tells why a trial has ended, if it was for none of its commands.
func causeOf(err error, s *script.Script) UndoCause {
	switch {
	case errors.Is(err, script.ErrCrowdedOut):
		return UndoneBySize
	case !errors.Is(err, script.ErrAbandoned):
		return notUndone
	case s.KeepsState():
		return UndoneByCommand
	}
	return UndoneByTime
}

func (c *Call) endTrial(keep bool) {
	t, s := &c.host.trial, c.Session
	c.Tx.EndTrial(keep)
	c.Decider.EndTrial(keep)
	if keep {
		c.meter.take(c.Engine, &t.meter)
	} else {
		c.Out.Buf, c.Out.Overflowed = c.Out.Buf[:t.replyStart], t.overflowed
		s.profile.Commands, s.wrote = t.commands, t.wrote
	}
	t.meter.reset()
}

// admitToTrial gets a command's shards and saves its keys, or else abandons the trial.
func (c *Call) admitToTrial() error {
	t := &c.host.trial
	if t.cause == notUndone {
		if cause := c.prepareUndo(t); cause != notUndone {
			t.abandon(cause)
		}
	}
	if t.cause != notUndone {
		return script.ErrAbandoned
	}
	return nil
}

func (c *Call) prepareUndo(t *trial) UndoCause {
	if !c.Cmd.MayRunOnTrial(c.flags) || c.Session.profile.Tracking != nil && c.isTrackedRead() {
		return UndoneByCommand
	}
	if lacking := c.shards() &^ t.held; lacking != 0 {
		t.held |= lacking
		extended := c.Tx.TryExtend(lacking)
		if !extended {
			return UndoneByContention
		}
	}
	saved := c.flags&(Write|Memoizes) == 0 || c.saveKeys() && !c.mayChangeMuch()
	if !saved || c.Decider.HoldsTooMuch() {
		return UndoneBySize
	}
	return notUndone
}

// mayChangeMuch is true of a command that may go through a large value, which would be slow to undo and to do again.
func (c *Call) mayChangeMuch() bool {
	const large = 512 << 10 // which takes a few milliseconds
	return c.flags&(Fast|Brief|Narrow) == 0 && c.firstAt != 0 && c.Tx.Inspect(c.first).Memory > large
}

// AdmitRemoval ends a trial that is about to remove more elements than are quick to put back. The handler returns its error.
func (c *Call) AdmitRemoval(count int) error {
	const most = 5000 // which take a few milliseconds
	if count <= most || !c.onTrial() {
		return nil
	}
	c.host.trial.abandon(UndoneBySize)
	return script.ErrAbandoned
}

func (c *Call) saveKeys() bool {
	if c.onlyKey {
		return c.Tx.Save(c.first)
	}
	saved := true
	c.Cmd.KeyIndexes(c.Args, func(i int) { saved = saved && c.Tx.Save(c.Key(i)) })
	return saved
}

// MayRunOnTrial reports whether all that a request with these flags does can be undone. That holds
// if it works on the keys that it names, or is a fast one without keys, which has nothing to change.
func (cmd *Command) MayRunOnTrial(f Flags) bool {
	switch {
	case f&(AllShards|Exclusive) != 0, f&(Publishes|Memoizes) == Publishes:
		return false
	case len(cmd.Keys) == 0:
		return f&(Fast|Write) == Fast
	}
	return true
}
