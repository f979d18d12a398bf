//go:build (amd64 || arm64) && !portable

// Package prefetch asks the processor for memory ahead of its use, so that cache misses overlap.
package prefetch

import "unsafe"

// Lines starts to load the cache lines at the addresses, without waiting for them. Any address will do.
//
//go:noescape
func Lines(addresses []uintptr)

// Span is Lines for so many bytes from start on.
func Span(start uintptr, size int)

// Whole is Span for what p points to.
func Whole[T any](p *T) { Span(Address(p), int(unsafe.Sizeof(*p))) }

// Slice is Span for the elements of s.
func Slice[T any](s []T) { Span(Address(unsafe.SliceData(s)), len(s)*int(unsafe.Sizeof(s[0]))) }

// Address is that of p, for Lines.
func Address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }
