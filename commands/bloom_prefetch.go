package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/value"
)

// A processor drops prefetches when too many lines of known pages are on their way. An item of a Bloom filter takes dozens, and one of a cuckoo filter two.
const bloomItemsAtOnce, cuckooItemsAtOnce = 1, 32

func itemsAtOnce(filter value.Object) int {
	if _, isBloom := filter.(value.Filter); isBloom {
		return bloomItemsAtOnce
	}
	return cuckooItemsAtOnce
}

// prefetchPipeline is for a command with one item. It loads the items of those behind it on the same filter, or else their own filters.
func prefetchPipeline(c *call, filter value.Object) {
	if len(c.Upcoming) == 0 || c.Upcoming[0].Prefetched {
		return
	}
	if !isOnSameFilter(c, &c.Upcoming[0]) {
		c.Tx.PrefetchObjects()
		return
	}
	items := make([][]byte, 0, cuckooItemsAtOnce)
	for i := 0; i < min(len(c.Upcoming), itemsAtOnce(filter)) && isOnSameFilter(c, &c.Upcoming[i]); i++ {
		r := &c.Upcoming[i]
		items, r.Prefetched = append(items, r.Args[2]), true
	}
	prefetchItems(filter, items)
}

func isOnSameFilter(c *call, r *engine.Request) bool {
	return len(r.Args) == len(c.Args) && r.StartsWithKey() && r.Cmd.ACL&aclFilters != 0 && bytes.Equal(r.Args[1], c.Args[1])
}

// prefetchFrom is called with each index of a command's many items in turn.
func prefetchFrom(filter value.Object, items [][]byte, i int) {
	if count := itemsAtOnce(filter); i%count == 0 && i+1 < len(items) {
		prefetchItems(filter, items[i+1:min(i+1+count, len(items))])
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
