package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

// A team is the nodes that a shard is to have, its primary first.
type team []*layout.Node

// cost puts equal numbers of replicas before different hosts.
func (t team) cost() int {
	const perSquareOfSize = 1000
	cost := perSquareOfSize * len(t) * len(t)
	for i, n := range t {
		for _, other := range t[:i] {
			if n.Host() == other.Host() {
				cost++
			}
		}
	}
	return cost
}

// spreadReplicas puts the spares, and the nodes of the other shards that have no slots left, in the kept shards.
// A replica changes its shard only if that makes the spread better.
func spreadReplicas(s *layout.State, kept []layout.Shard) Step {
	homeless, emptied := freeSpares(s), map[string]bool{}
	for i := range s.Shards {
		shard := &s.Shards[i]
		if shard.Slots.IsEmpty() && !slices.ContainsFunc(kept, func(k layout.Shard) bool { return k.ID == shard.ID }) {
			emptied[shard.ID] = true
			homeless = append(homeless, usableReplicas(s, shard)...)
			if primary := s.Node(shard.Primary.Node); isUsable(s, primary) {
				homeless = append(homeless, primary)
			}
		}
	}
	teams := make([]team, len(kept))
	for i := range kept {
		teams[i] = append(team{s.Node(kept[i].Primary.Node)}, usableReplicas(s, &kept[i])...)
	}
	for _, n := range homeless {
		join(teams, n)
	}
	for improved := true; improved; {
		improved = improve(teams)
	}
	return reassign(s, kept, teams, emptied)
}

func join(teams []team, n *layout.Node) {
	rise := func(t team) int { return append(slices.Clone(t), n).cost() - t.cost() }
	best := 0
	for i := range teams {
		if rise(teams[i]) < rise(teams[best]) {
			best = i
		}
	}
	teams[best] = append(teams[best], n)
}

// improve moves one replica, or swaps two, if that lowers the cost.
func improve(teams []team) (improved bool) {
	for i := range teams {
		for j := range teams {
			for at := 1; i != j && at < len(teams[i]); at++ {
				improved = trade(&teams[i], &teams[j], at)
				if improved {
					return true
				}
			}
		}
	}
	return false
}

// trade gives a's replica to b, for nothing or for one of b's.
func trade(a, b *team, at int) (traded bool) {
	for back := range *b {
		nextA, nextB := slices.Clone(*a), slices.Clone(*b)
		if back == 0 {
			nextA, nextB = slices.Delete(nextA, at, at+1), append(nextB, (*a)[at])
		} else {
			nextA[at], nextB[back] = nextB[back], nextA[at]
		}
		if nextA.cost()+nextB.cost() < a.cost()+b.cost() {
			*a, *b = nextA, nextB
			return true
		}
	}
	return false
}

func reassign(s *layout.State, kept []layout.Shard, teams []team, emptied map[string]bool) Step {
	type posting struct{ node, shard string }
	var postings []posting
	var says []string
	for i := range s.Shards {
		if emptied[s.Shards[i].ID] {
			says = append(says, "dissolving the shard on "+nameOf(s, &s.Shards[i]))
		}
	}
	for i, t := range teams {
		for _, n := range t[1:] {
			if !slices.Contains(kept[i].Replicas, n.ID) {
				postings = append(postings, posting{n.ID, kept[i].ID})
				says = append(says, fmt.Sprintf("making %s a replica of %s", n.Name(), t[0].Name()))
			}
		}
	}
	return Step{Says: strings.Join(says, "\n"), Change: func(l *layout.Layout) {
		l.Shards = slices.DeleteFunc(l.Shards, func(shard layout.Shard) bool { return emptied[shard.ID] })
		for _, p := range postings {
			if old := l.ShardOf(p.node); old != nil {
				old.Dismiss(p.node)
			}
			shard := l.Shard(p.shard)
			shard.Replicas = append(shard.Replicas, p.node)
		}
	}}
}
