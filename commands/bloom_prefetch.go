package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/value"
)

// prefetchedItems are loaded together. Their bits fit in the processor's nearest cache.
const prefetchedItems = 32

// prefetchPipeline loads the items of this command, which has one, and of those behind it on the same filter, or else their own filters.
func prefetchPipeline(c *call, filter value.Object) {
	if c.Prefetched || len(c.Upcoming) == 0 {
		return
	}
	if !isOnSameFilter(c, &c.Upcoming[0]) {
		c.Tx.PrefetchObjects()
		return
	}
	items := append(make([][]byte, 0, prefetchedItems), c.Args[2])
	for i := range min(len(c.Upcoming), prefetchedItems-1) {
		r := &c.Upcoming[i]
		if !isOnSameFilter(c, r) {
			break
		}
		items, r.Prefetched = append(items, r.Args[2]), true
	}
	prefetchItems(filter, items)
}

func isOnSameFilter(c *call, r *engine.Request) bool {
	return len(r.Args) == len(c.Args) && r.StartsWithKey() && r.Cmd.ACL&aclFilters != 0 && bytes.Equal(r.Args[1], c.Args[1])
}

// prefetchFrom is called with each index of a command's many items in turn.
func prefetchFrom(filter value.Object, items [][]byte, i int) {
	if i%prefetchedItems == 0 && i+1 < len(items) {
		prefetchItems(filter, items[i:min(i+prefetchedItems, len(items))])
	}
}

// prefetchItems names the types, since a call through an interface would move items to the heap.
func prefetchItems(filter value.Object, items [][]byte) {
	switch filter := filter.(type) {
	case value.Filter:
		filter.Prefetch(items)
	case value.Cuckoo:
		filter.Prefetch(items)
	}
}
