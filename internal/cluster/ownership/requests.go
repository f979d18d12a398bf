package ownership

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// A Kind is what one node asks of another.
type Kind string

// The kinds are words of the protocol between nodes.
const (
	// Greet only finds out whether the run is there.
	Greet Kind = "greet"
	// Confirm asks a replica not to stand against the primary of an epoch, for a length of time.
	Confirm Kind = "confirm"
	// TellOffset asks a replica how much data it has.
	TellOffset Kind = "offset"
	// TellSlots asks a replica how many of its shard's slots it has keys in.
	TellSlots Kind = "slots"
	// Learn asks a node to act on a version of the layout, or a later one.
	Learn Kind = "learn"
	// Expect asks a replica to hold requests for a handover to it.
	Expect Kind = "expect"

	// The rest are about an attempt at a move, and go from the slots' next primary to their present one.

	Open         Kind = "open"
	OpenForEmpty Kind = "open-with-scripts"
	Fetch        Kind = "fetch"
	Seal         Kind = "seal"
)

// IsOfMove is true of the requests that may take long, since nothing but a move waits for them.
func (k Kind) IsOfMove() bool { return k == Open || k == OpenForEmpty || k == Fetch || k == Seal }

// A Request is for one run. Any other process at its address refuses it.
type Request struct {
	Kind Kind
	Run  string
	// About is the epoch, handover, attempt or version.
	About  int64
	Length time.Duration
}

// A Reply has what its request's kind calls for.
type Reply struct {
	Number int64
	Data   []byte
}

var errOtherRun = errors.New("the process that was asked for is no longer here")

func (a *Agent) ask(ctx context.Context, s *layout.State, to layout.Process, r Request) (Reply, error) {
	r.Run = to.Run
	node := s.Node(to.Node)
	reply, err := a.host.Peers.Ask(ctx, node, r)
	if err != nil {
		return reply, fmt.Errorf("%s: %w", node.Name(), err)
	}
	return reply, nil
}

// Answer may be called from any goroutine.
func (a *Agent) Answer(ctx context.Context, r Request) (Reply, error) {
	if r.Run != a.host.Self.Run {
		return Reply{}, errOtherRun
	}
	switch r.Kind {
	case Greet:
		return Reply{}, nil
	case Confirm:
		return Reply{}, a.confirm(r.About, r.Length)
	case TellOffset:
		return Reply{Number: a.standingOffset()}, nil
	case TellSlots:
		count, err := a.countOccupied(ctx, r.About)
		return Reply{Number: count}, err
	case Learn:
		_, err := a.catchUp(ctx, r.About)
		a.assume()
		return Reply{}, err
	case Expect:
		return Reply{}, a.expect(ctx, r.About)
	case Open, OpenForEmpty:
		return Reply{}, a.openExport(ctx, r.About, r.Kind == OpenForEmpty)
	case Fetch:
		return a.fetch(ctx, r.About)
	case Seal:
		return Reply{}, a.seal(ctx, r.About)
	}
	return Reply{}, fmt.Errorf("%.32q is no request that this node knows", r.Kind)
}

// catchUp returns a state of that version or later, if there is one.
func (a *Agent) catchUp(ctx context.Context, version int64) (*layout.State, error) {
	if s := a.latest(); s.Version >= version {
		return s, nil
	}
	err := a.refresh(ctx)
	return a.latest(), err
}
