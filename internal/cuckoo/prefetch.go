package cuckoo

import "github.com/cellserver/cellserver/internal/util/prefetch"

const (
	// cachedSlots is the size up to which a filter is likely to be in the processor's cache already.
	cachedSlots = 1 << 20
	// The buckets of more marks and sub-filters than this would push each other out of the nearest cache.
	prefetchedMarks, prefetchedSubFilters = 32, 4
)

// Prefetch starts to load the items' buckets, so that a large filter waits for
// them together. It heeds the first 32. It changes no result.
func (f *Filter) Prefetch(items [][]byte) {
	if f.Slots() <= cachedSlots {
		return
	}
	newest := f.subFilters[max(len(f.subFilters)-prefetchedSubFilters, 0):]
	var room [prefetchedMarks]mark
	marks := room[:min(len(items), len(room))]
	for i := range marks {
		marks[i] = markOf(items[i])
	}
	prefetchBuckets(newest, marks)
}

func prefetchBuckets(subFilters []subFilter, marks []mark) {
	var room [2 * prefetchedMarks]uintptr
	for i := range subFilters {
		s, addresses := &subFilters[i], room[:0]
		for _, m := range marks {
			addresses = append(addresses,
				prefetch.Address(&s.slots[s.bucketStart(m.hash)]), prefetch.Address(&s.slots[s.bucketStart(m.otherHash())]))
		}
		prefetch.Lines(addresses)
	}
}
