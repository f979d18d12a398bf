//go:build (amd64 || arm64) && !portable

// Package prefetch asks the processor for memory ahead of its use, so that cache misses overlap.
package prefetch

import "unsafe"

// Lines starts to load the cache lines at the addresses, without waiting for them. Any address will do.
//
//go:noescape
func Lines(addresses []uintptr)

// Address is that of p, for Lines.
func Address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }
