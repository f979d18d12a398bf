// Package version names this program and the Redis that it answers as.
package version

// Cellserver is this program's version. It is a variable only so that the linker can set it in a release.
var Cellserver = "0.2.0"

// Redis is what clients are told, since they choose features by it.
const Redis = "8.8.0"
