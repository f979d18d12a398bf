// Package overview is what the engine tells the HTTP port. Its JSON form is the status page's data.
package overview

// A Snapshot is the server at one moment.
type Snapshot struct {
	Version string  `json:"version"`
	RunID   string  `json:"runId"`
	Uptime  float64 `json:"uptime"` // seconds
	// Unready says why requests are being turned away, and is empty if they are not.
	Unready string `json:"unready"`
	// Obstacles keep a decision for a new key from being made now. A request meets them in this order.
	Obstacles []Obstacle `json:"obstacles"`

	Clients  int64 `json:"clients"`
	Commands int64 `json:"commands"`
	Allowed  int64 `json:"allowed"`
	Refused  int64 `json:"refused"`
	// ShadowRefused are those of Allowed that a SHADOW rule would have refused.
	ShadowRefused int64 `json:"shadowRefused"`
	// Failed counts the decisions that ended in an error, by cause.
	Failed map[string]int64 `json:"failed"`

	Seen SeenCounts `json:"seen"`

	Memory          int64  `json:"memory"`
	MaxMemory       int64  `json:"maxMemory"` // 0 for no cap
	MaxMemoryPolicy string `json:"maxMemoryPolicy"`
	Evicted         int64  `json:"evicted"`

	Loading     bool   `json:"loading"`
	LogOn       bool   `json:"logOn"`
	LogFailing  bool   `json:"logFailing"`
	LogFailure  string `json:"logFailure"`
	SaveOn      bool   `json:"saveOn"`
	SaveFailing bool   `json:"saveFailing"`
	SaveFailure string `json:"saveFailure"`

	// Primary is the address that a replica follows, and empty on a primary.
	Primary  string `json:"primary"`
	LinkUp   bool   `json:"linkUp"`
	Replicas int64  `json:"replicas"`
	Offset   int64  `json:"-"`
	// Link is nil on a primary.
	Link        *Link     `json:"link"`
	ReplicaList []Replica `json:"replicaList"`
	// GoodReplicas are those that count towards MinReplicas.
	GoodReplicas int64 `json:"goodReplicas"`
	MinReplicas  int64 `json:"minReplicas"`
	// Failover is in the words of INFO.
	Failover string `json:"failover"`

	// Cluster is nil outside one.
	Cluster *Cluster `json:"cluster,omitempty"`

	// PolicyFile is nil without one.
	PolicyFile *PolicyFile `json:"policyFile,omitempty"`

	// Ratelimit is nil without ratelimit-config, and Gateway without its ports.
	Ratelimit *Ratelimit `json:"ratelimit,omitempty"`
	Gateway   *Gateway   `json:"gateway,omitempty"`

	// Latency is of a sample of batches, from their input to their last reply.
	Latency Durations `json:"-"`

	Top []Refused `json:"top"`
	// Data is nil if it was not asked for, or the keyspace is not to be had.
	Data *Data `json:"data"`
}

// A Link is a replica's connection to its primary.
type Link struct {
	State string `json:"state"` // in the words of ROLE
	// DownSeconds is -1 if the link is up, or never was.
	DownSeconds int64 `json:"downSeconds"`
	// QuietSeconds is the time since the primary sent anything, or -1 if the link is not up.
	QuietSeconds int64  `json:"quietSeconds"`
	Failure      string `json:"failure"`
}

// A Replica follows this server.
type Replica struct {
	// Address is what the replica announces, and need not be unique.
	Address string `json:"address"`
	State   string `json:"state"` // in the words of INFO
	// LagBytes is how much of the stream it has not acknowledged.
	LagBytes int64 `json:"lagBytes"`
	// LagSeconds is the time since it was heard from.
	LagSeconds int64 `json:"lagSeconds"`
}

// Refused is a key with its refusals in the last minute.
type Refused struct {
	Key      string `json:"key"`
	DB       int    `json:"db"`
	Refusals int64  `json:"refusals"`
}

// Data is the part of a Snapshot that needs the keyspace.
type Data struct {
	Keys          int64 `json:"keys"`
	Expired       int64 `json:"expired"`
	LastSave      int64 `json:"lastSave"` // seconds since 1970
	Unsaved       int64 `json:"unsaved"`
	LogSize       int64 `json:"logSize"`
	RewriteFailed bool  `json:"rewriteFailed"`

	// Filters are the largest ones, largest first.
	Filters []Filter `json:"filters"`
	// MoreFilters is true if there are, or may be, others.
	MoreFilters bool `json:"moreFilters"`
	// SeenKeys and MoreSeenKeys are the same for the keys of CL.SEEN.
	SeenKeys     []SeenKey `json:"seenKeys"`
	MoreSeenKeys bool      `json:"moreSeenKeys"`
}

// A Filter describes a Bloom filter.
type Filter struct {
	Key       string  `json:"key"`
	DB        int     `json:"db"`
	Items     int64   `json:"items"`
	Capacity  int64   `json:"capacity"`
	Size      int64   `json:"size"`
	Scales    bool    `json:"scales"`
	ErrorRate float64 `json:"errorRate"`

	// FirstCapacity and WantedErrorRate are what the filter was made with.
	FirstCapacity   int64   `json:"firstCapacity"`
	WantedErrorRate float64 `json:"wantedErrorRate"`
	Layers          int     `json:"layers"`
	// CanGrow is false if it does not scale, or has no room for another layer.
	CanGrow bool `json:"canGrow"`
	// Full is true if it refuses new items.
	Full bool `json:"full"`
}
