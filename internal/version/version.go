// Package version names this program and the Redis that it answers as.
package version

const (
	// Cellserver is this program's version.
	Cellserver = "0.1.0"
	// Redis is what clients are told, since they choose features by it.
	Redis = "8.8.0"
)
