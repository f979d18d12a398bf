//go:build (amd64 || arm64) && !portable

package table

// prefetch asks the processor to load a cache line, without waiting for it.
//
//go:noescape
func prefetch(address *byte)
