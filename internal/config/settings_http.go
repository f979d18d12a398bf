package config

import "math"

// MaxHTTPConnections is how many connections the HTTP port keeps open, on all its addresses.
const MaxHTTPConnections = 128

// HTTP is the settings of the HTTP port.
type HTTP struct {
	HTTPPort int64
}

func httpSettings() []Setting {
	return []Setting{
		{Name: "http-port", Default: "0", Help: "The port of the status page, /metrics, /healthz and /readyz, on the bind addresses. 0 is none.",
			field: func(s *Settings) field { return integer{&s.HTTPPort, 0, math.MaxUint16} }},
	}
}
