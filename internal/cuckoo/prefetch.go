package cuckoo

import "github.com/cellserver/cellserver/internal/util/prefetch"

const (
	// cachedSlots is the size up to which a filter is likely to be in the processor's cache already.
	cachedSlots = 1 << 20
	// The buckets of more marks and sub-filters than this would push each other out of the nearest cache.
	prefetchedMarks, prefetchedSubFilters = 32, 4
)

// Prefetch starts to load a few items' buckets, shortly before their turn. It changes no result.
func (f *Filter) Prefetch(items [][]byte) {
	if f.Slots() <= cachedSlots {
		return
	}
	newest := f.subFilters[max(len(f.subFilters)-prefetchedSubFilters, 0):]
	for _, item := range items {
		prefetchBuckets(newest, markOf(item))
	}
}

func prefetchBuckets(subFilters []subFilter, marks ...mark) {
	for i := range subFilters {
		s := &subFilters[i]
		for _, m := range marks {
			prefetch.Whole(&s.slots[s.bucketStart(m.hash)])
			prefetch.Whole(&s.slots[s.bucketStart(m.otherHash())])
		}
	}
}
