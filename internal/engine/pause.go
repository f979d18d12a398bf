package engine

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/keyspace"
)

// A PauseMode says which requests are held. A greater one holds more.
type PauseMode int32

// Under either pause, no change or message reaches the log or a replica.
const (
	notPaused PauseMode = iota
	PauseWrites
	PauseAll
)

// errHeld is no reply: the request has done nothing, and is to be made again when the pause has eased.
var errHeld = errors.New("the request is held by a pause")

// A pause changes only under the exclusive gate. So no write is under way when it begins,
// and what a request finds after passing the gate holds until it leaves.
type pause struct {
	mode atomic.Int32 // the PauseMode in force

	asked       PauseMode // by clients
	until       time.Time
	timer       *time.Timer
	failingOver bool
	eased       chan struct{} // closed when the mode next becomes a lesser one, or the held slots change
}

func (p *pause) inForce() PauseMode { return PauseMode(p.mode.Load()) }

// WritesPaused is true under a client's pause, and during a failover.
func (e *Engine) WritesPaused() bool { return e.pause.inForce() != notPaused }

// Pause holds requests from the next one on. Of two pauses that overlap, the greater mode
// and the later end count. It needs an exclusive transaction, as does Unpause.
func (c *Call) Pause(mode PauseMode, length time.Duration) {
	e, p := c.Engine, &c.Engine.pause
	if until := time.Now().Add(length); p.asked == notPaused || until.After(p.until) {
		p.stopTimer()
		p.until, p.timer = until, time.AfterFunc(length, e.endPauseIfDue)
	}
	p.asked = max(p.asked, mode)
	e.applyPause(c.Tx)
}

// Unpause ends what Pause began, but not the pause of a failover.
func (c *Call) Unpause() { c.Engine.unpause(c.Tx) }

func (e *Engine) unpause(tx *keyspace.Tx) {
	e.pause.stopTimer()
	e.pause.asked = notPaused
	e.applyPause(tx)
}

func (p *pause) stopTimer() {
	if p.timer != nil {
		p.timer.Stop()
	}
}

func (e *Engine) endPauseIfDue() {
	tx := e.keyspace.NewTx()
	tx.Exclusively(func() {
		if !time.Now().Before(e.pause.until) { // it may have been lengthened meanwhile
			e.unpause(tx)
		}
	})
}

func (e *Engine) pauseForFailover(tx *keyspace.Tx, paused bool) {
	e.pause.failingOver = paused
	e.applyPause(tx)
}

func (e *Engine) applyPause(tx *keyspace.Tx) {
	p := &e.pause
	before, mode := p.inForce(), p.asked
	if p.failingOver {
		mode = max(mode, PauseWrites)
	}
	p.mode.Store(int32(mode))
	tx.SetPaused(mode != notPaused)
	if mode < before {
		e.easePause()
	}
}

// easePause has whatever is held look again. It needs an exclusive transaction.
func (e *Engine) easePause() {
	close(e.pause.eased)
	e.pause.eased = make(chan struct{})
	e.wakeHeld()
}

// whenPauseEases returns nil if there is no pause. Call it inside the gate.
func (e *Engine) whenPauseEases() <-chan struct{} {
	if !e.WritesPaused() {
		return nil
	}
	return e.pause.eased
}

// isHeld is for a request that has passed the gate, and is admitted with the flags f.
func (c *Call) isHeld(f Flags) bool {
	switch mode := c.Engine.pause.inForce(); {
	case mode == notPaused || c.besideBusyScript:
		return false
	case mode == PauseAll:
		return true
	case f&RunsQueue == 0 || c.Session.multi == nil:
		return c.mayChangeStream(f)
	}
	for _, request := range c.Session.multi.queue {
		queued := &Call{Request: request, Engine: c.Engine}
		if queued.mayChangeStream(request.Cmd.flagsFor(request.Args)) {
			return true
		}
	}
	return false
}

// mayChangeStream reports whether the request could send the replicas anything.
func (c *Call) mayChangeStream(f Flags) bool {
	if f&RunsScript == 0 {
		return f&(Write|Publishes) != 0
	}
	if declared := c.Cmd.Declares(c); declared&script.Declared != 0 {
		return declared&script.NoWrites == 0
	}
	return f&ReadOnly == 0
}
