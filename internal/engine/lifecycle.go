package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/persistence"
)

// The phases of an engine.
const (
	serving int32 = iota
	loadingData
	stopped
)

// Loading is true while the data is being loaded, from the folder or from a primary.
func (e *Engine) Loading() bool { return e.phase.Load() == loadingData }

// Stopped is true once the engine runs no more commands.
func (e *Engine) Stopped() bool { return e.phase.Load() == stopped }

// Start loads the data folder and then does the background work, until ctx ends
// or the engine is stopped. Clients get LOADING until loaded is closed. wait
// returns when all is over, with what went wrong in loading or in the last save.
func (e *Engine) Start(ctx context.Context) (loaded <-chan struct{}, wait func() error) {
	done := make(chan struct{})
	background, endBackground := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	var loadErr error
	e.phase.Store(loadingData)
	watchers, filesErr := e.openLimitFiles() // before the data, which may take minutes
	for _, watcher := range watchers {
		workers.Go(func() { watcher.Run(background) })
	}
	workers.Go(func() {
		err := cmp.Or(e.setupErr, filesErr)
		if err == nil {
			err = e.store.Load(background)
		}
		if err != nil {
			if !errors.Is(err, context.Canceled) {
				loadErr = err
			}
			_ = e.Stop(StopOptions{Save: persistence.SaveNever}) // has nothing to save
			return
		}
		e.phase.CompareAndSwap(loadingData, serving)
		close(done)
		workers.Go(func() { e.keyspace.Reclaim(background) })
		workers.Go(func() { e.measureRate(background) })
		workers.Go(func() { e.trimTracking(background) })
		workers.Go(func() { e.node.Run(background) })
		e.store.Run(background)
	})
	workers.Go(func() {
		defer endBackground()
		select {
		case <-ctx.Done():
			_ = e.Stop(StopOptions{Force: true}) // kept in stopErr
		case <-e.done:
		}
	})
	return done, func() error {
		workers.Wait()
		if loadErr != nil {
			return loadErr
		}
		return e.stopErr
	}
}

// Done is closed when the engine has stopped, and runs no more commands.
func (e *Engine) Done() <-chan struct{} { return e.done }

// StopOptions say how to stop.
type StopOptions struct {
	Save  persistence.FinalSave
	Force bool // even if the save fails
	Now   bool // without waiting for replicas
}

// Stop must be called with no lock held. If the last save fails, so does Stop, and
// unless forced the engine goes on.
func (e *Engine) Stop(how StopOptions) error {
	stoppers := &e.carefulStops
	if how.Force || how.Save == persistence.SaveNever {
		stoppers = &e.forcedStops
	}
	stoppers.Add(1)
	defer stoppers.Add(-1)
	// A script in progress may finish, unless it is or becomes busy.
	tx := e.keyspace.NewTx()
	entered := tx.Enter(false)
	tx.Release()
	if !entered {
		e.endBusyScript()
	}
	if member := e.Member(); member != nil && !how.Now { // only now, since a handover needs the gate
		defer member.Leave()()
	}
	return e.store.Close(how.Save, func(err error) bool {
		if err != nil && !how.Force && !e.scripts.runner.Stopped() {
			e.host.Log.Error("not stopping, because the data could not be saved; SHUTDOWN NOSAVE stops all the same")
			return false
		}
		e.stopErr = err
		e.phase.Store(stopped)
		e.scripts.runner.Stop()
		return true
	}, func() {
		if !how.Now {
			e.node.Drain()
		}
		close(e.done)
	})
}

// Check verifies the data folder and, if asked, repairs it. Use it in place of Start.
func (e *Engine) Check(ctx context.Context, repair bool, report io.Writer) error {
	defer e.scripts.runner.Stop()
	return e.store.Check(ctx, repair, report)
}

// endBusyScript clears the way for a stop. Cutting short a script that has
// written rules out the last snapshot, so that needs force or a sound log.
func (e *Engine) endBusyScript() {
	logFault, _ := e.store.Faults()
	settings := e.host.Settings.Load()
	if e.forcedStops.Load() > 0 || logFault == nil && (settings.AppendOnly || len(settings.SaveRules) == 0) {
		e.scripts.runner.Stop()
	} else if err := e.scripts.runner.Kill(script.Evaluated | script.Called); err != nil {
		e.host.Log.Warn("waiting for a script before saving; SHUTDOWN NOSAVE stops at once")
	}
}

func (e *Engine) scriptBusy(busy bool) {
	e.keyspace.SetBusy(busy)
	switch {
	case !busy:
	case e.carefulStops.Load()+e.forcedStops.Load() > 0:
		go e.endBusyScript() // the runner is calling us, under its lock
	default:
		e.host.Log.Warn("a script has run past busy-reply-threshold; SCRIPT KILL, FUNCTION KILL or SHUTDOWN NOSAVE ends it")
	}
}
