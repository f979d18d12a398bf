package overview

// A Cluster is what this node knows of its cluster. Without its lease, that may be out of date.
type Cluster struct {
	// UsesEtcd is false of a node that has every slot for good.
	UsesEtcd    bool   `json:"usesEtcd"`
	HasLease    bool   `json:"hasLease"`
	EtcdFailure string `json:"etcdFailure"`

	// Role is empty until the node has joined, and after it has been removed.
	Role        string `json:"role"`
	ServedSlots int    `json:"servedSlots"`
	// Fenced is true of a primary that cannot be sure that no other node has taken over.
	Fenced bool `json:"fenced"`
	// HandingOver is true of a primary that holds its requests for a replica to take over.
	HandingOver bool `json:"handingOver"`

	Shards []Shard `json:"shards"`
	Spares []Node  `json:"spares"`
	Move   *Move   `json:"move"`
}

// A Shard is a primary and its replicas. People know it by its place in the list, from 1.
type Shard struct {
	Slots    int    `json:"slots"`
	Ranges   string `json:"ranges"` // in the form of CLUSTER NODES
	Primary  Node   `json:"primary"`
	Replicas []Node `json:"replicas"`
}

// A Node is a server in the cluster.
type Node struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	State   string `json:"state"` // in the words of "cellserver cluster status"
	Self    bool   `json:"self"`
}

// A Move takes slots from one shard to another.
type Move struct {
	From  int `json:"from"`
	To    int `json:"to"`
	Slots int `json:"slots"`
	// Failure is why the last of so many attempts failed.
	Failure  string `json:"failure"`
	Failures int    `json:"failures"`
}
