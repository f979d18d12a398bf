//go:build !(amd64 || arm64) || portable || race

package table

// A Prefetcher loads nothing in this build.
type Prefetcher struct{ Hints }

// Add leaves a hint that has no place.
func (p *Prefetcher) Add(_ *Table, hash uint64) { p.all = append(p.all, Hint{hash, nowhere}) }

// Finish does nothing.
func (*Prefetcher) Finish() {}

func (*Table) prefetchRecords([]ref) {}

// Continue does nothing.
func (*Prefetcher) Continue() {}

// AddHop finds nothing.
func (*Prefetcher) AddHop(*Table, *Hint, Hop) (found bool) { return false }

// Load does nothing.
func (*Prefetcher) Load() {}
