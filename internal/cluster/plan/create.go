package plan

import (
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/slot"
)

// holders are the nodes that bring keys to a cluster without shards.
func holders(s *layout.State) (nodes []*layout.Node) {
	for i := range s.Nodes {
		if n := &s.Nodes[i]; n.HasKeys || n.Following {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// create gives every slot an owner. If nodes hold keys, each becomes the primary of the slots that they are in.
func create(s *layout.State, shards int) (Step, error) {
	seeds := holders(s)
	if len(seeds) == 0 {
		return change(func(l *layout.Layout) { createEmpty(l, freeSpares(s), shards) }, "creating the cluster"), nil
	}
	if err := checkSeeds(s, seeds); err != nil {
		return Step{}, err
	}
	return change(func(l *layout.Layout) { createAround(l, seeds) }, "creating a cluster around the keys on %d of the nodes", len(seeds)), nil
}

func createEmpty(l *layout.Layout, spares []*layout.Node, shards int) {
	firstOf := func(shard int) int { return (shard*slot.Count + shards/2) / shards }
	for i := range shards {
		primary := onQuietestHost(l, spares)
		spares = slices.DeleteFunc(spares, func(n *layout.Node) bool { return n == primary })
		found(l, primary).Slots = slot.Between(firstOf(i), firstOf(i+1)-1)
	}
	l.Wanted = shards
}

func checkSeeds(s *layout.State, seeds []*layout.Node) error {
	for i, n := range seeds {
		switch {
		case n.Following:
			return fmt.Errorf("%s is still a replica; when it has all the writes, tell it REPLICAOF NO ONE", n.Name())
		case !s.IsUp(n.ID) || n.Drained || n.Occupied.IsEmpty():
			return fmt.Errorf("%s holds keys, but is down or drained; start it, or remove it", n.Name())
		}
		for _, other := range seeds[:i] {
			if shared := n.Occupied.Within(other.Occupied); !shared.IsEmpty() {
				return fmt.Errorf("%s and %s both hold keys in slot %d; if one has only a copy, empty it with FLUSHALL",
					other.Name(), n.Name(), shared.Ranges()[0].First)
			}
		}
	}
	return nil
}

// createAround gives a slot without keys to the owner of the one before it, so that ranges stay whole.
func createAround(l *layout.Layout, seeds []*layout.Node) {
	slices.SortFunc(seeds, func(a, b *layout.Node) int { return a.Occupied.Ranges()[0].First - b.Occupied.Ranges()[0].First })
	for _, seed := range seeds {
		found(l, seed)
		l.Node(seed.ID).Occupied = slot.Set{}
	}
	owner := 0
	for n := range slot.Count {
		if i := slices.IndexFunc(seeds, func(seed *layout.Node) bool { return seed.Occupied.Has(n) }); i >= 0 {
			owner = i
		}
		l.Shards[owner].Slots.Add(n)
	}
}
