package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

const maxHandovers = 5

// Drain takes a node out of its shard without losing a write, and keeps it out. A primary gives its place to
// a replica or a spare. If there is neither, its slots go to the other shards.
func Drain(id string) Goal {
	mover, handovers := new(mover), map[int64]bool{}
	return func(s *layout.State) (Step, error) {
		node, shard := s.Node(id), s.ShardOf(id)
		isPrimary := shard != nil && shard.Primary.Node == id
		switch {
		case node == nil:
			return Step{}, nil
		case isPrimary && !s.IsUp(id) && len(s.Candidates(shard)) == 0:
			return Step{}, fmt.Errorf("%s is a primary that is down, and no replica has its keys; start it again, or remove it with --force", node.Name())
		case isPrimary && len(usableReplicas(s, shard))+len(freeSpares(s)) == 0 && len(lastingShards(s, id)) == 0:
			return Step{}, fmt.Errorf("%w: none can take the slots of %s", ErrTooFewNodes, node.Name())
		case !node.Drained:
			return change(func(l *layout.Layout) { l.Node(id).Drained = true }, "draining %s", node.Name()), nil
		case shard == nil:
			return Step{}, nil
		case !s.IsAlive(shard.Primary) && s.IsCandidate(node):
			return awaitSync(s, shard), nil // it may have the last copy of the keys
		case !isPrimary:
			return change(func(l *layout.Layout) { l.ShardOf(id).Dismiss(id) }, "taking %s out of its shard", node.Name()), nil
		case len(usableReplicas(s, shard))+len(freeSpares(s)) == 0:
			return dissolve(s, mover, lastingShards(s, id))
		}
		if shard.Handover.To != "" {
			handovers[shard.Handover.Asked] = true
		} else if len(handovers) >= maxHandovers {
			return Step{}, fmt.Errorf("%s does not hand over; its log says why", node.Name())
		}
		return replacePrimary(s, shard), nil
	}
}

func lastingShards(s *layout.State, leaving string) []layout.Shard {
	return slices.DeleteFunc(slices.Clone(s.Shards), func(shard layout.Shard) bool {
		return shard.Primary.Node == leaving || s.Node(shard.Primary.Node).Drained
	})
}

func dissolve(s *layout.State, m *mover, kept []layout.Shard) (Step, error) {
	if s.Wanted != len(kept) {
		return change(func(l *layout.Layout) { l.Wanted = len(kept) }, "no node can take its place, so its slots go to the other shards"), nil
	}
	return m.gatherIn(s, kept)
}

func replacePrimary(s *layout.State, shard *layout.Shard) Step {
	replicas := usableReplicas(s, shard)
	ready := slices.IndexFunc(replicas, s.IsCandidate)
	switch {
	case shard.Handover.To != "":
		return wait("for the handover")
	case len(replicas) == 0:
		spare := onQuietestHost(s.Layout, freeSpares(s))
		return change(func(l *layout.Layout) { l.Shard(shard.ID).Replicas = append(slices.Clone(shard.Replicas), spare.ID) },
			"making %s a replica of %s", spare.Name(), nameOf(s, shard))
	case ready < 0 || !s.IsAlive(shard.Primary):
		return awaitSync(s, shard)
	}
	return change(func(l *layout.Layout) { l.AskHandover(replicas[ready].ID) }, "handing over to %s", replicas[ready].Name())
}

// Remove drains a node and then forgets it. With force, it gives up the keys of a primary that is down
// and has no synced replica. That primary must not be running.
func Remove(id string, force bool) Goal {
	drain := Drain(id)
	return func(s *layout.State) (Step, error) {
		node, shard := s.Node(id), s.ShardOf(id)
		if node == nil {
			return Step{}, nil
		}
		if force && shard != nil && shard.Primary.Node == id && !s.IsUp(id) && len(s.Candidates(shard)) == 0 {
			return abandon(s, shard)
		}
		if step, err := drain(s); err != nil || !step.IsDone() {
			return step, err
		}
		return change(func(l *layout.Layout) { l.Forget(id) }, "removing %s", node.Name()), nil
	}
}

// abandon prefers a replica, which may have some of the keys, and most of all one that had synced before it restarted.
func abandon(s *layout.State, shard *layout.Shard) (Step, error) {
	heirs := append(usableReplicas(s, shard), freeSpares(s)...)
	if i := slices.IndexFunc(heirs, func(n *layout.Node) bool {
		return slices.ContainsFunc(shard.Synced, func(p layout.Process) bool { return p.Node == n.ID })
	}); i >= 0 {
		heirs = heirs[i:]
	}
	if len(heirs) > 0 {
		return change(func(l *layout.Layout) { l.Promote(shard.ID, heirs[0].Process(), nil) },
			"making %s the primary, with whatever keys it has", heirs[0].Name()), nil
	}
	others := lastingShards(s, shard.Primary.Node)
	if len(others) == 0 { // a primary that is being drained cannot get rid of its slots either, until this is done
		others = slices.DeleteFunc(slices.Clone(s.Shards), func(other layout.Shard) bool { return other.ID == shard.ID })
	}
	if len(others) == 0 {
		return Step{}, errors.New("no other node is up to take its slots")
	}
	return change(func(l *layout.Layout) {
		l.Move, l.Wanted = layout.Move{}, len(others)
		l.Shard(others[0].ID).Slots = others[0].Slots.With(shard.Slots)
		l.Shards = slices.DeleteFunc(l.Shards, func(other layout.Shard) bool { return other.ID == shard.ID })
	}, "giving its slots, without their keys, to %s", nameOf(s, &others[0])), nil
}
