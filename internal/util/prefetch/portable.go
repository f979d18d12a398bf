//go:build !(amd64 || arm64) || portable

// Package prefetch does nothing in this build.
package prefetch

// Lines does nothing.
func Lines([]uintptr) {}

// Span does nothing.
func Span(uintptr, int) {}

// Whole does nothing.
func Whole[T any](*T) {}

// Slice does nothing.
func Slice[T any]([]T) {}

// Address is always 0.
func Address[T any](*T) uintptr { return 0 }
