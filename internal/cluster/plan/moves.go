package plan

import (
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/slot"
)

// slotsPerMove bounds the keys that are held twice, the requests that wait at the end, and what a failed attempt wastes.
const slotsPerMove = 2048

// A mover shares the slots out.
type mover struct {
	// hasTried means that it has seen a move under way. One that was given up before is an earlier command's.
	hasTried bool
	// cancelled is a move that it has asked to cancel, which may have succeeded first.
	cancelled layout.Move
	failure   error
}

// gatherIn gives the kept shards all the slots and all the nodes, and dissolves the others.
func (m *mover) gatherIn(s *layout.State, kept []layout.Shard) (Step, error) {
	if s.Move.IsSet() {
		return m.follow(s), nil
	}
	if to := s.Shard(m.cancelled.To); to != nil && to.Slots.Within(m.cancelled.Slots).IsEmpty() {
		return Step{}, m.failure
	}
	if step := awaitFailovers(s); !step.IsDone() {
		return step, nil
	}
	if step := spreadReplicas(s, kept); !step.IsDone() {
		return step, nil
	}
	for i := range kept {
		if step := awaitSync(s, &kept[i]); !step.IsDone() {
			return step, nil
		}
	}
	move, left := nextMove(s, kept)
	if left == 0 {
		return Step{}, nil
	}
	m.hasTried = true
	return change(func(l *layout.Layout) { l.Move = move }, "moving %d slots from %s to %s (%d to go)",
		move.Slots.Len(), nameOf(s, s.Shard(move.From)), nameOf(s, s.Shard(move.To)), left), nil
}

func (m *mover) follow(s *layout.State) Step {
	from, to := s.Shard(s.Move.From), s.Shard(s.Move.To)
	m.hasTried = m.hasTried || !s.Move.IsGivenUp()
	switch {
	case s.Move.IsGivenUp() && !m.hasTried:
		return change(func(l *layout.Layout) { l.Move = layout.Move{} }, "starting again after a move that failed")
	case s.Move.IsGivenUp():
		m.cancelled = s.Move
		m.failure = fmt.Errorf("slots cannot move from %s to %s, and stay where they are: %s", nameOf(s, from), nameOf(s, to), s.Move.Failure)
		return change(func(l *layout.Layout) { l.Move = layout.Move{} }, "cancelling the move")
	case !s.IsAlive(from.Primary):
		return awaitSync(s, from)
	case !s.IsAlive(to.Primary):
		return awaitSync(s, to)
	case s.Move.Failures > 0:
		return wait("for attempt %d; the last one failed: %s", s.Move.Failures+1, s.Move.Failure)
	}
	return Step{Says: Moving}
}

// Moving is what a step says while a move takes its course.
const Moving = "waiting for slots to move"

// nextMove also counts the slots that have yet to move, its own included.
func nextMove(s *layout.State, kept []layout.Shard) (move layout.Move, left int) {
	// The odd slots stay with the shards that have the most.
	bySize := slices.Clone(kept)
	slices.SortStableFunc(bySize, func(a, b layout.Shard) int { return b.Slots.Len() - a.Slots.Len() })
	shares := map[string]int{}
	for i, shard := range bySize {
		shares[shard.ID] = (slot.Count + len(kept) - 1 - i) / len(kept)
	}
	var giver *layout.Shard
	var surplus, lack int
	for i := range s.Shards {
		shard := &s.Shards[i]
		excess := shard.Slots.Len() - shares[shard.ID]
		left += max(excess, 0)
		if excess > 0 && giver == nil {
			giver, surplus = shard, excess
		}
		if excess < 0 && move.To == "" {
			move.To, lack = shard.ID, -excess
		}
	}
	if left > 0 {
		move.From, move.Slots = giver.ID, giver.Slots.Highest(min(surplus, lack, slotsPerMove))
	}
	return move, left
}
