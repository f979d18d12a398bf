package overview

// An Obstacle keeps the server from deciding for a new key. One that gives an
// error is named after that error's code.
type Obstacle string

// The obstacles, in the order in which a request meets them.
const (
	Stopped     Obstacle = "stopped"
	Loading     Obstacle = "loading"
	DiskFailing Obstacle = "misconf"
	Busy        Obstacle = "busy"
	ClusterDown Obstacle = "clusterdown"
	ReadOnly    Obstacle = "readonly"
	Stale       Obstacle = "masterdown"
	FewReplicas Obstacle = "noreplicas"
	Paused      Obstacle = "paused"
	MemoryFull  Obstacle = "oom"
)

var reasons = map[Obstacle]string{
	Stopped:     "the server has stopped",
	Loading:     "the data is being loaded",
	DiskFailing: "the disk is failing, so writes are refused",
	Busy:        "a script has run past busy-reply-threshold",
	ClusterDown: "this node is in no shard, or cannot be sure that it is still its shard's primary",
	ReadOnly:    "this server is a replica",
	Stale:       "the link to the primary is down",
	FewReplicas: "there are fewer good replicas than min-replicas-to-write",
	Paused:      "CLIENT PAUSE or a failover holds writes",
	MemoryFull:  "memory is full, and eviction cannot make room for a new key",
}

// Reason says it in words that anyone may read: they name no key, file or address.
func (o Obstacle) Reason() string { return reasons[o] }
