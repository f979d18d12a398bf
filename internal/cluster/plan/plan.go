// Package plan works out how to resize a cluster, or take a node out of it, one change of the layout at a time.
//
// Each step follows from the state alone, so a plan that was cut short is taken up again by making it anew.
package plan

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// A Step is what to do next. The zero Step means that the goal is reached.
type Step struct {
	// Says is a line for the operator.
	Says string
	// Change is nil for a step that only waits. It is given the layout after the one that the step follows from.
	Change func(*layout.Layout)
}

// A Goal gives the next step towards it.
type Goal func(*layout.State) (Step, error)

// ErrTooFewNodes may be over in a moment, if nodes are starting.
var ErrTooFewNodes = errors.New("too few nodes")

// IsDone is true of the zero Step.
func (s Step) IsDone() bool { return s.Says == "" }

func change(do func(*layout.Layout), format string, args ...any) Step {
	return Step{Says: fmt.Sprintf(format, args...), Change: do}
}

func wait(format string, args ...any) Step {
	return Step{Says: "waiting " + fmt.Sprintf(format, args...)}
}

// nameOf calls a shard after its primary.
func nameOf(s *layout.State, shard *layout.Shard) string { return s.Node(shard.Primary.Node).Name() }

// isUsable is true of a node that may be given a part.
func isUsable(s *layout.State, n *layout.Node) bool {
	hasOwnData := s.ShardOf(n.ID) == nil && (n.HasKeys || n.Following)
	return s.IsUp(n.ID) && !n.Drained && !hasOwnData
}

// freeSpares are the usable nodes that are in no shard.
func freeSpares(s *layout.State) (spares []*layout.Node) {
	for i := range s.Nodes {
		if n := &s.Nodes[i]; isUsable(s, n) && s.ShardOf(n.ID) == nil {
			spares = append(spares, n)
		}
	}
	return spares
}

func usableReplicas(s *layout.State, shard *layout.Shard) (replicas []*layout.Node) {
	for _, id := range shard.Replicas {
		if n := s.Node(id); isUsable(s, n) {
			replicas = append(replicas, n)
		}
	}
	return replicas
}

// awaitSync is done once the shard has a primary, and its usable replicas have synced.
func awaitSync(s *layout.State, shard *layout.Shard) Step {
	primary := s.Node(shard.Primary.Node)
	if !s.IsAlive(shard.Primary) {
		return wait("for the shard of %s to have a primary again%s", primary.Name(), troubleOf(primary))
	}
	for _, n := range usableReplicas(s, shard) {
		if !s.IsCandidate(n) {
			return wait("for %s to sync with %s%s", n.Name(), primary.Name(), cmp.Or(troubleOf(n), troubleOf(primary)))
		}
	}
	return Step{}
}

func troubleOf(n *layout.Node) string {
	if n.Trouble == "" {
		return ""
	}
	return fmt.Sprintf("; %s says %q", n.Name(), n.Trouble)
}

// awaitFailovers comes before any replica is given another part, since it may have the last copy of its shard's keys.
func awaitFailovers(s *layout.State) Step {
	for i := range s.Shards {
		if shard := &s.Shards[i]; !s.IsAlive(shard.Primary) && len(shard.Replicas) > 0 && !shard.Slots.IsEmpty() {
			return awaitSync(s, shard)
		}
	}
	return Step{}
}
