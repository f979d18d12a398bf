package ownership

import (
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// holds are the changes of owner for which this node keeps requests waiting. Both sides do, so that
// neither sends a client to the other too early. A hold lasts until a state shows how the change has ended.
type holds struct{ forMove, forHandover hold }

type hold struct {
	change int64 // the attempt, or the version that asked for the handover
	since  time.Duration
}

// A hold is given up after one lease. If that cannot be recorded, its requests fail after two.
const leasesToGiveUp, leasesToFail = 1, 2

func (h hold) isFor(change int64) bool { return change != 0 && h.change == change }

// beginHold returns when the hold is in force, unless the change has ended.
func (a *Agent) beginHold(h *hold, change int64) *layout.View {
	a.locked(func() {
		if change > h.change {
			*h = hold{change, a.host.Clock.Now()}
		}
	})
	return a.assume()
}

func (a *Agent) hasLasted(h hold, leases time.Duration) bool {
	return a.host.Clock.Now()-h.since > leases*a.host.Lease
}

// isToGiveUp reports whether the hold is for that change, and has lasted too long.
func (a *Agent) isToGiveUp(h *hold, change int64) bool {
	a.lock.Lock()
	defer a.lock.Unlock()
	return h.isFor(change) && a.hasLasted(*h, leasesToGiveUp)
}

// view needs the lock.
func (a *Agent) view() *layout.View {
	s := a.state
	v := &layout.View{State: s, Self: a.host.Self, Term: a.term}
	if a.myRecord(s) != nil {
		v.Mine = s.ShardOf(v.Self.Node)
	}
	if v.Mine == nil {
		v.Term = nil
		return v
	}
	v.Fenced = v.Term != nil && !v.Term.Lasts()
	if a.forMove.isFor(s.Move.Attempt) {
		v.Held, v.Overdue = s.Move.Slots, a.hasLasted(a.forMove, leasesToFail)
	}
	if a.forHandover.isFor(v.Mine.Handover.Asked) {
		overdue := a.hasLasted(a.forHandover, leasesToFail)
		v.Held, v.Overdue = v.Held.With(v.Mine.Slots), v.Overdue || overdue
		v.HandingOver = v.Term != nil && !overdue
	}
	return v
}

// assume brings the server up to date, and returns the view that it now has.
func (a *Agent) assume() *layout.View {
	a.assuming.Lock()
	defer a.assuming.Unlock()
	var before, v *layout.View
	a.locked(func() { before, v = a.assumed, a.view() })
	if *v == *before {
		return before
	}
	a.host.Server.Assume(v)
	a.locked(func() { a.assumed = v })
	if v.Term != nil && v.Term != before.Term {
		a.host.Log.Info("now the primary of a shard", "epoch", v.Mine.Epoch, "slots", v.Mine.Slots.Len())
	}
	return v
}
