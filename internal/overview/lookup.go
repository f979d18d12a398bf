package overview

import "github.com/cellserver/cellserver/internal/limit"

// A Lookup is the outcome of asking for one key.
type Lookup struct {
	Key     string  `json:"key"`
	DB      int     `json:"db"`
	Outcome Outcome `json:"outcome"`
	// Reason explains any outcome but Found.
	Reason string `json:"reason,omitempty"`
	// Owner is the address of the node to ask, if the key is Elsewhere.
	Owner   string        `json:"owner,omitempty"`
	Subject *limit.Report `json:"subject,omitempty"`
	// MoreLeases is how many were left out of Subject.
	MoreLeases int `json:"moreLeases,omitempty"`
	// SeenKey takes the place of Subject for a key of CL.SEEN.
	SeenKey *SeenKey `json:"seenKey,omitempty"`
}

// An Outcome is the way in which a Lookup has ended.
type Outcome string

// The outcomes.
const (
	Found       Outcome = "found"
	Missing     Outcome = "missing"
	NoLimiter   Outcome = "wrongtype"
	Elsewhere   Outcome = "moved"
	Unavailable Outcome = "unavailable"
)
