package overview

// A Gateway is what the ports for proxies have done since the start.
type Gateway struct {
	// Routes are those of the ports that are open.
	Routes      []Route `json:"routes"`
	Connections int64   `json:"connections"`
	// RejectedForAccess counts the connections from no allowed network, and without a good certificate.
	RejectedForAccess int64 `json:"rejectedForAccess"`
	// RejectedForCapacity counts those past gateway-max-connections.
	RejectedForCapacity int64 `json:"rejectedForCapacity"`
	// UnknownDomainRequests counts the requests to Envoy's service that passed because no file has their domain.
	UnknownDomainRequests int64 `json:"unknownDomainRequests"`
	// Forwarded counts the decisions that another node of the cluster was asked for.
	Forwarded int64 `json:"forwarded"`
}

// A Route counts its requests by their outcome.
type Route struct {
	Name    string `json:"name"` // check, json or grpc
	Allowed int64  `json:"allowed"`
	Refused int64  `json:"refused"`
	// Invalid are the malformed ones, and those for a policy that cannot be used. Failed are those that could not be decided.
	Invalid int64 `json:"invalid"`
	Failed  int64 `json:"failed"`
}

// Ratelimit is the version of envoyproxy/ratelimit's files that is in force.
type Ratelimit struct {
	FilesInForce
	Domains []Domain `json:"domains"`
}

// A Domain counts the descriptors that matched each of its limits. A descriptor is in one of a Tally's counts.
type Domain struct {
	Name string `json:"name"`
	// Limits are named by their place in the files, such as plan=pro,route. No two have the same name.
	Limits []Tally `json:"limits"`
}
