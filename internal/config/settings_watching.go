package config

import "math"

// Watching is the settings of SLOWLOG and LATENCY.
type Watching struct {
	SlowerThan       int64 // microseconds
	SlowLogLength    int64
	LatencyThreshold int64 // milliseconds
}

func watchingSettings() []Setting {
	return []Setting{
		{Name: "slowlog-log-slower-than", Default: "10000", Live: true,
			Help:  "The microseconds from which a command enters SLOWLOG; -1 is never. Under 1000, every command is timed.",
			field: func(s *Settings) field { return integer{&s.SlowerThan, -1, math.MaxInt64} }},
		{Name: "slowlog-max-len", Default: "128", Live: true, Help: "How many commands SLOWLOG keeps.",
			field: func(s *Settings) field { return integer{&s.SlowLogLength, 0, math.MaxInt64} }},
		{Name: "latency-monitor-threshold", Default: "0", Live: true,
			Help:  "The milliseconds from which a command counts for LATENCY LATEST; 0 is never.",
			field: func(s *Settings) field { return integer{&s.LatencyThreshold, 0, math.MaxInt64} }},
	}
}
