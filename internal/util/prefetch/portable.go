//go:build !(amd64 || arm64) || portable

// Package prefetch does nothing in this build.
package prefetch

// Lines does nothing.
func Lines([]uintptr) {}

// Address is always 0.
func Address[T any](*T) uintptr { return 0 }
