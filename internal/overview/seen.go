package overview

// SeenCounts are of the calls of CL.SEEN that record, since the start.
type SeenCounts struct {
	// New and Seen count items, by their answer.
	New  int64 `json:"new"`
	Seen int64 `json:"seen"`
	// These count calls.
	FailedForMemory int64 `json:"failedForMemory"`
	FailedForSize   int64 `json:"failedForSize"`
}

// A SeenKey describes a key of CL.SEEN.
type SeenKey struct {
	Key          string  `json:"key"`
	DB           int     `json:"db"`
	WindowMs     int64   `json:"windowMs"`
	ErrorRate    float64 `json:"errorRate"`
	Items        int64   `json:"items"`
	Size         int64   `json:"size"`
	ResetAfterMs int64   `json:"resetAfterMs"`
}
