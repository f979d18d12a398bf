package layout

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/util/randomid"
)

// A View is what one node is to do, by the state that it knows. It is never changed once shared.
type View struct {
	*State
	Self Process
	// Mine is the node's shard, or nil.
	Mine *Shard
	// Term is nil unless the process is its shard's primary.
	Term *Term
	// Fenced means that the term did not last when the view was made.
	Fenced bool
	// Held are slots whose owner is changing. Their requests wait or, if the change is Overdue, fail.
	Held    slot.Set
	Overdue bool
	// HandingOver means that nothing may be added to the stream that the replicas are sent.
	HandingOver bool
}

// Alone is the view of a node that has every slot for good.
func Alone(self Process) *View {
	shards := []Shard{{ID: randomid.New(), Slots: slot.All(), Primary: self, Epoch: 1}}
	l := &Layout{Version: 1, Nodes: []Node{{ID: self.Node, Run: self.Run}}, Shards: shards}
	term := new(Term)
	term.SetEnd(Forever)
	return &View{State: &State{Layout: l, Leases: map[string]Lease{self.Run: 1}}, Self: self, Mine: &shards[0], Term: term}
}

// IsPrimaryIn reports whether the process is its shard's primary, and has been since that epoch.
func (v *View) IsPrimaryIn(epoch int64) bool { return v.Term != nil && v.Mine.Epoch == epoch }

// Foreign are the slots whose keys clients must not see here: they are still arriving, or about to be
// removed. A spare has none, since its keys are its own.
func (v *View) Foreign() slot.Set {
	if v.Mine == nil {
		return slot.Set{}
	}
	return slot.All().Without(v.Mine.Slots)
}

// Forever is the end of a term that no other node can cut short.
const Forever time.Duration = math.MaxInt64

// A Term is one process's time as one shard's primary. It may serve the shard's slots only while the term lasts.
type Term struct {
	// Now reads a monotonic clock.
	Now func() time.Duration
	end atomic.Int64
}

// SetEnd may be called from any goroutine, as may Lasts.
func (t *Term) SetEnd(end time.Duration) { t.end.Store(int64(end)) }

// Lasts reports whether it is certain that no other node has taken over.
func (t *Term) Lasts() bool {
	end := time.Duration(t.end.Load())
	return end == Forever || t.Now() < end
}
