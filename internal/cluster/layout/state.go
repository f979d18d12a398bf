package layout

import "slices"

// A Lease is one of etcd's. 0 is none.
type Lease int64

// A State is all that etcd holds of a cluster, at one moment. It is never changed once shared.
type State struct {
	*Layout
	// Leases has an entry for each run that has joined, until its lease ends.
	Leases map[string]Lease
	// Revision is etcd's at that moment, and Written the one at which the layout last changed.
	Revision, Written int64
}

// Unknown is the state before etcd has been read, and that of a cluster which no node has joined.
func Unknown() *State { return &State{Layout: new(Layout)} }

// IsAlive reports whether the process holds a lease. Without one, it may only be cut off from etcd.
func (s *State) IsAlive(p Process) bool { return s.Leases[p.Run] != 0 }

// IsUp is IsAlive for a node's latest process.
func (s *State) IsUp(node string) bool {
	n := s.Node(node)
	return n != nil && s.IsAlive(n.Process())
}

// Candidates are the replicas that could take the primary's place now.
func (s *State) Candidates(shard *Shard) []Process {
	return slices.DeleteFunc(slices.Clone(shard.Synced), func(p Process) bool { return !s.IsAlive(p) })
}

// IsCandidate reports whether the node is one of its shard's Candidates.
func (s *State) IsCandidate(n *Node) bool {
	shard := s.ShardOf(n.ID)
	return shard != nil && shard.HasSynced(n.Process()) && s.IsAlive(n.Process())
}
