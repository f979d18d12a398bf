package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/util/randomid"
)

// Resize creates the cluster, or gives it so many shards, with equal shares of the slots and the other nodes as their replicas.
func Resize(shards int) Goal {
	claimed, mover := false, new(mover)
	return func(s *layout.State) (Step, error) {
		if claimed && s.Wanted != shards {
			return Step{}, fmt.Errorf("another command has since asked for %d shards", s.Wanted)
		}
		if err := checkNodes(s, shards); err != nil {
			return Step{}, err
		}
		if len(s.Shards) == 0 {
			return create(s, shards)
		}
		if s.Wanted != shards {
			return change(func(l *layout.Layout) { l.Wanted = shards }, "shards: %d now, %d wanted", len(s.Shards), shards), nil
		}
		claimed = true
		if len(s.Shards) < shards {
			return addShard(s), nil
		}
		return mover.gatherIn(s, keptShards(s, shards))
	}
}

func checkNodes(s *layout.State, shards int) error {
	available := len(s.Shards) + len(freeSpares(s))
	for i := range s.Shards {
		available += len(usableReplicas(s, &s.Shards[i]))
	}
	if len(s.Shards) == 0 {
		available += len(holders(s))
	}
	if len(s.Nodes) == 0 {
		return fmt.Errorf("%w: none has joined a cluster of this name", ErrTooFewNodes)
	}
	if available < shards {
		return fmt.Errorf("%w: %d can be used, and each of %d shards needs one", ErrTooFewNodes, available, shards)
	}
	return nil
}

// keptShards are the oldest, but those whose primary is being drained come last.
func keptShards(s *layout.State, count int) []layout.Shard {
	var lasting, draining []layout.Shard
	for _, shard := range s.Shards {
		if s.Node(shard.Primary.Node).Drained {
			draining = append(draining, shard)
		} else {
			lasting = append(lasting, shard)
		}
	}
	return append(lasting, draining...)[:count]
}

// addShard makes a primary of a spare or, if there is none, of a replica that its shard can best do without.
func addShard(s *layout.State) Step {
	if step := awaitFailovers(s); !step.IsDone() {
		return step
	}
	candidates := freeSpares(s)
	if len(candidates) == 0 {
		for i := range s.Shards {
			if replicas := usableReplicas(s, &s.Shards[i]); len(replicas) > len(candidates) {
				candidates = replicas
			}
		}
	}
	primary := onQuietestHost(s.Layout, candidates)
	return change(func(l *layout.Layout) { found(l, primary) }, "adding a shard on %s", primary.Name())
}

// onQuietestHost picks a node whose host has the fewest primaries.
func onQuietestHost(l *layout.Layout, nodes []*layout.Node) *layout.Node {
	primaries := map[string]int{}
	for _, shard := range l.Shards {
		primaries[l.Node(shard.Primary.Node).Host()]++
	}
	return slices.MinFunc(nodes, func(a, b *layout.Node) int {
		return cmp.Or(primaries[a.Host()]-primaries[b.Host()], cmp.Compare(a.Name(), b.Name()))
	})
}

// found adds a shard with no slots.
func found(l *layout.Layout, primary *layout.Node) *layout.Shard {
	if old := l.ShardOf(primary.ID); old != nil {
		old.Dismiss(primary.ID)
	}
	// A replica knows its primary by the epoch alone, so shards that are founded together must not share one.
	if slices.ContainsFunc(l.Shards, func(other layout.Shard) bool { return other.Epoch == l.Version }) {
		l.Version++
	}
	l.Shards = append(l.Shards, layout.Shard{ID: randomid.New(), Primary: primary.Process(), Epoch: l.Version})
	return &l.Shards[len(l.Shards)-1]
}
