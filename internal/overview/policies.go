package overview

// A PolicyFile is the version of the file that is in force.
type PolicyFile struct {
	FilesInForce
	Policies []Policy `json:"policies"`
}

// A Policy counts its checks. Those that a shadow rule would have refused are among the allowed.
type Policy struct {
	Tally
	// Rules have a check in at most one of their counts.
	Rules []Tally `json:"rules"`
}

// A Tally is the decisions of a policy or a rule.
type Tally struct {
	Name          string `json:"name"`
	Rule          string `json:"rule,omitempty"` // the text
	Allowed       int64  `json:"allowed"`
	Refused       int64  `json:"refused"`
	ShadowRefused int64  `json:"shadowRefused"`
}
