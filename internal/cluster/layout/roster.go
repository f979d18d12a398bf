package layout

import "github.com/cellserver/cellserver/internal/slot"

// A Role is a node's part in the cluster.
type Role string

// The roles, as operators are shown them.
const (
	Primary Role = "primary"
	Replica Role = "replica"
	Spare   Role = "spare"
)

// A Condition is how a node is doing in its role.
type Condition string

// The conditions, as operators are shown them.
const (
	// Down is also what a node seems to be that is only cut off from etcd.
	Down      Condition = "down"
	Up        Condition = "up"
	Restarted Condition = "restarted"
	Synced    Condition = "synced"
	Syncing   Condition = "syncing"
	Drained   Condition = "drained"
	Following Condition = "following"
	HoldsKeys Condition = "holds keys"
)

// A Row describes a node to an operator.
type Row struct {
	*Node
	// Shard counts from 1, and is 0 for a spare.
	Shard     int
	Role      Role
	Condition Condition
	// Slots are those of its shard.
	Slots slot.Set
}

// Roster lists the nodes by shard, and then the spares.
func (s *State) Roster() (rows []Row) {
	for i := range s.Shards {
		shard := &s.Shards[i]
		for _, id := range shard.Members() {
			row := Row{Node: s.Node(id), Shard: i + 1, Role: Replica, Slots: shard.Slots}
			if id == shard.Primary.Node {
				row.Role = Primary
			}
			row.Condition = s.condition(row, shard)
			rows = append(rows, row)
		}
	}
	for i := range s.Nodes {
		if row := (Row{Node: &s.Nodes[i], Role: Spare}); s.ShardOf(row.ID) == nil {
			row.Condition = s.condition(row, nil)
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *State) condition(row Row, shard *Shard) Condition {
	switch {
	case !s.IsAlive(row.Process()):
		return Down
	case row.Role == Primary && row.Process() != shard.Primary:
		return Restarted
	case row.Role == Primary:
		return Up
	case row.Role == Replica && shard.HasSynced(row.Process()):
		return Synced
	case row.Role == Replica:
		return Syncing
	case row.Drained:
		return Drained
	case row.Following:
		return Following
	case row.HasKeys:
		return HoldsKeys
	}
	return Up
}
