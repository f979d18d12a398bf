//go:build !(amd64 || arm64) || portable || race

package table

// A Prefetcher does nothing in this build.
type Prefetcher struct{}

// Add does nothing.
func (*Prefetcher) Add(*Table, uint64) {}

// Next knows of no place.
func (*Prefetcher) Next() (hash uint64, likely Place) { return 0, nowhere }

// Finish does nothing.
func (*Prefetcher) Finish() {}

// Reset does nothing.
func (*Prefetcher) Reset() {}

// NextFor has no lookups.
func (*Prefetcher) NextFor(Hop) *Lookup { return nil }

func (*Table) prefetchRecords([]ref) {}
