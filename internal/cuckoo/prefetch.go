package cuckoo

import "github.com/cellserver/cellserver/internal/util/prefetch"

const (
	// cachedSlots is the size up to which a filter is likely to be in the processor's cache already.
	cachedSlots = 1 << 20
	// The buckets of more sub-filters than this would push each other out of the nearest cache.
	prefetchedSubFilters = 4
)

// Prefetch starts to load the items' buckets, so that a large filter waits for
// them together. Give it a few dozen at a time. It changes no result.
func (f *Filter) Prefetch(items [][]byte) {
	if f.Slots() <= cachedSlots {
		return
	}
	newest := f.subFilters[max(len(f.subFilters)-prefetchedSubFilters, 0):]
	var room [64]uintptr
	addresses := room[:0]
	for _, item := range items {
		m := markOf(item)
		for i := range newest {
			s := &newest[i]
			addresses = append(addresses,
				prefetch.Address(&s.slots[s.bucketStart(m.hash)]), prefetch.Address(&s.slots[s.bucketStart(m.otherHash())]))
			if len(addresses) == len(room) {
				prefetch.Lines(addresses)
				addresses = room[:0]
			}
		}
	}
	prefetch.Lines(addresses)
}
