package ownership

import (
	"context"
	"errors"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// A runningExport serves one attempt at a move away from this primary.
type runningExport struct {
	Export
	attempt int64
	// copied means that only changes are left to fetch.
	copied bool
}

var errAttemptEnded = errors.New("the attempt has ended")

func (a *Agent) openExport(ctx context.Context, attempt int64, withScripts bool) error {
	if _, err := a.catchUp(ctx, attempt); err != nil {
		return err
	}
	view := a.assume()
	if view.Term == nil || view.Move.Attempt != attempt || view.Move.From != view.Mine.ID {
		return errAttemptEnded
	}
	unused := runningExport{Export: a.host.Server.Export(view.Term, view.Move.Slots, withScripts), attempt: attempt}
	var err error
	a.locked(func() {
		if attempt > a.export.attempt {
			a.export, unused = unused, a.export
		} else {
			err = errAttemptEnded
		}
	})
	if unused.Export != nil {
		unused.Close()
	}
	return err
}

func (a *Agent) exportFor(attempt int64) (runningExport, error) {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.export.Export == nil || a.export.attempt != attempt || a.state.Move.Attempt != attempt {
		return runningExport{}, errAttemptEnded
	}
	return a.export, nil
}

func (a *Agent) fetch(ctx context.Context, attempt int64) (Reply, error) {
	export, err := a.exportFor(attempt)
	if err != nil {
		return Reply{}, err
	}
	data, left, err := export.Next(ctx)
	a.locked(func() {
		if a.export.attempt == attempt {
			a.export.copied = err == nil && left != Copying
		}
	})
	return Reply{Number: left, Data: data}, err
}

// seal holds the slots' requests, so that the export can run dry. Only etcd can end the hold, so it must be there to begin with.
func (a *Agent) seal(ctx context.Context, attempt int64) error {
	if err := a.refresh(ctx); err != nil {
		return err
	}
	export, err := a.exportFor(attempt)
	if err != nil {
		return err
	}
	if !export.copied {
		return errors.New("the slots have not been copied yet")
	}
	if view := a.beginHold(&a.forMove, attempt); view.Move.Attempt != attempt {
		return errAttemptEnded
	}
	return nil
}

// whyGiveUpExport is nil unless this primary should end an attempt at taking its slots.
func (a *Agent) whyGiveUpExport(s *layout.State, shard *layout.Shard) error {
	switch move := &s.Move; {
	case move.Attempt == 0 || move.From != shard.ID:
		return nil
	case !s.IsAlive(s.Shard(move.To).Primary):
		return errors.New("the receiving primary has lost its lease")
	case a.isToGiveUp(&a.forMove, move.Attempt):
		return errors.New("the receiving primary has kept the slots' requests waiting for too long")
	}
	return nil
}

// closeEndedExport keeps the attempt's number, so that it cannot be opened again.
func (a *Agent) closeEndedExport() {
	var ended Export
	a.locked(func() {
		if a.export.attempt != a.state.Move.Attempt {
			ended, a.export.Export = a.export.Export, nil
		}
	})
	if ended != nil {
		ended.Close()
	}
}
