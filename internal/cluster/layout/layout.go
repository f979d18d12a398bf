// Package layout is what a cluster agrees on: its nodes, its shards and who has which slots.
//
// A [Layout] is one value in etcd, and changes only by compare-and-swap. So whoever
// writes it has seen every change before. docs/formats.md specifies it.
package layout

import (
	"slices"

	"github.com/cellserver/cellserver/internal/slot"
)

// A Layout is never changed once shared. Edit a [Layout.Next].
type Layout struct {
	// ID tells this cluster from an earlier one of the same name.
	ID string `json:"id"`
	// Version grows with each write. Epochs, attempts and handovers are named by the version that began them.
	Version int64   `json:"version"`
	Nodes   []Node  `json:"nodes,omitempty"`
	Shards  []Shard `json:"shards,omitempty"`
	// Wanted is the number of shards that the latest resize has asked for.
	Wanted int  `json:"wanted,omitempty"`
	Move   Move `json:"move,omitzero"`
}

// A Process is one run of a node. What a node knew or promised ends with the run.
type Process struct {
	Node string `json:"node"`
	Run  string `json:"run"`
}

// A Shard is a primary and its replicas.
type Shard struct {
	ID      string   `json:"id"`
	Slots   slot.Set `json:"slots"`
	Primary Process  `json:"primary"`
	Epoch   int64    `json:"epoch"`
	// Replicas are the ids of the other nodes.
	Replicas []string `json:"replicas,omitempty"`
	// Synced are those of them that may take the primary's place. Only the primary adds one.
	Synced   []Process `json:"synced,omitempty"`
	Handover Handover  `json:"handover,omitzero"`
}

// A Handover asks a primary to give its place to a replica.
type Handover struct {
	To    string `json:"to"`
	Asked int64  `json:"asked"`
}

// A Move takes slots from one shard to another. The zero Move is none.
type Move struct {
	From  string   `json:"from"`
	To    string   `json:"to"`
	Slots slot.Set `json:"slots"`
	// Attempt is 0 between attempts.
	Attempt int64 `json:"attempt,omitempty"`
	// Failure is why the last of so many attempts failed.
	Failure  string `json:"failure,omitempty"`
	Failures int    `json:"failures,omitempty"`
}

// IsGivenUp is true of a move that has failed too often to be tried again.
func (m *Move) IsGivenUp() bool {
	const maxFailures = 5
	return m.Attempt == 0 && m.Failures >= maxFailures
}

// IsSet is false for the zero Move.
func (m *Move) IsSet() bool { return m.From != "" }

// Next returns a copy with the next version.
func (l *Layout) Next() *Layout {
	next := *l
	next.Version++
	next.Nodes, next.Shards = slices.Clone(l.Nodes), slices.Clone(l.Shards)
	for i := range next.Shards {
		s := &next.Shards[i]
		s.Replicas, s.Synced = slices.Clone(s.Replicas), slices.Clone(s.Synced)
	}
	return &next
}

func find[T any](items []T, matches func(*T) bool) *T {
	for i := range items {
		if matches(&items[i]) {
			return &items[i]
		}
	}
	return nil
}

// Node returns nil for an unknown id, as Shard does.
func (l *Layout) Node(id string) *Node {
	return find(l.Nodes, func(n *Node) bool { return n.ID == id })
}

// Shard looks a shard up by its id.
func (l *Layout) Shard(id string) *Shard {
	return find(l.Shards, func(s *Shard) bool { return s.ID == id })
}

// ShardOf returns nil for a spare, which is a node in no shard.
func (l *Layout) ShardOf(node string) *Shard {
	return find(l.Shards, func(s *Shard) bool { return s.Primary.Node == node || slices.Contains(s.Replicas, node) })
}

// LedBy returns the shard whose primary the process is, or nil.
func (l *Layout) LedBy(p Process) *Shard {
	return find(l.Shards, func(s *Shard) bool { return s.Primary == p })
}

// Owner returns the shard that has a slot, or nil.
func (l *Layout) Owner(slot int) *Shard {
	return find(l.Shards, func(s *Shard) bool { return s.Slots.Has(slot) })
}

// Members lists the ids of the shard's nodes, the primary's first.
func (s *Shard) Members() []string { return append([]string{s.Primary.Node}, s.Replicas...) }

// HasSynced reports whether the process may take the primary's place.
func (s *Shard) HasSynced(p Process) bool { return slices.Contains(s.Synced, p) }

// Promote makes a process the shard's primary, and the old primary a replica. It ends the attempt
// at any move from or to the shard, since that rests on what the old primary has done.
func (l *Layout) Promote(shardID string, primary Process, synced []Process) {
	s := l.Shard(shardID)
	s.Replicas, s.Synced = s.Members(), slices.Clone(synced)
	s.Dismiss(primary.Node)
	s.Primary, s.Epoch, s.Handover = primary, l.Version, Handover{}
	if l.Move.From == shardID || l.Move.To == shardID {
		l.Move.Attempt = 0
	}
}

// Dismiss takes a replica out of the shard.
func (s *Shard) Dismiss(node string) {
	s.Replicas = slices.DeleteFunc(s.Replicas, func(id string) bool { return id == node })
	s.Synced = slices.DeleteFunc(s.Synced, func(p Process) bool { return p.Node == node })
	if s.Handover.To == node {
		s.Handover = Handover{}
	}
}

// Forget removes a node that is no primary.
func (l *Layout) Forget(node string) {
	if s := l.ShardOf(node); s != nil {
		s.Dismiss(node)
	}
	l.Nodes = slices.DeleteFunc(l.Nodes, func(n Node) bool { return n.ID == node })
}

// AskHandover asks the primary of a replica's shard to give way to it.
func (l *Layout) AskHandover(replica string) {
	l.ShardOf(replica).Handover = Handover{To: replica, Asked: l.Version}
}

// FailAttempt ends the attempt at the move, so that it can no longer succeed.
func (l *Layout) FailAttempt(cause error) {
	l.Move.Attempt, l.Move.Failure = 0, cause.Error()
	l.Move.Failures++
}

// CompleteMove gives the slots their new owner.
func (l *Layout) CompleteMove() {
	from, to := l.Shard(l.Move.From), l.Shard(l.Move.To)
	from.Slots = from.Slots.Without(l.Move.Slots)
	to.Slots = to.Slots.With(l.Move.Slots)
	l.Move = Move{}
}
