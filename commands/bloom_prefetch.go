package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/value"
)

// An item of a cuckoo filter takes two cache lines, so many are loaded together. One of a Bloom
// filter takes dozens, about as many as a processor has room for, so those are loaded one by one.
const cuckooItemsAtOnce = 32

// prefetchPipeline is for a command with one item. It loads the items of those behind it on the same filter, or else their own filters.
func prefetchPipeline(c *call, filter value.Object) {
	if len(c.Upcoming) == 0 || c.Upcoming[0].Prefetched {
		return
	}
	next := &c.Upcoming[0]
	if !isOnSameFilter(c, next) {
		c.Tx.PrefetchObjects()
		return
	}
	switch filter := filter.(type) {
	case value.Filter:
		filter.Prefetch(next.Args[2:])
	case value.Cuckoo:
		prefetchCuckooRun(c, filter)
	}
}

func prefetchCuckooRun(c *call, filter value.Cuckoo) {
	items := make([][]byte, 0, cuckooItemsAtOnce)
	for i := 0; i < min(len(c.Upcoming), cuckooItemsAtOnce) && isOnSameFilter(c, &c.Upcoming[i]); i++ {
		r := &c.Upcoming[i]
		items, r.Prefetched = append(items, r.Args[2]), true
	}
	filter.Prefetch(items)
}

func isOnSameFilter(c *call, r *engine.Request) bool {
	return len(r.Args) == len(c.Args) && r.StartsWithKey() && r.Cmd.ACL&aclFilters != 0 && bytes.Equal(r.Args[1], c.Args[1])
}

// prefetchFrom is called with each index of a command's many items in turn.
func prefetchFrom(filter value.Object, items [][]byte, i int) {
	later := items[i+1:]
	if len(later) == 0 {
		return
	}
	switch filter := filter.(type) {
	case value.Filter:
		filter.Prefetch(later[:1])
	case value.Cuckoo:
		if i%cuckooItemsAtOnce == 0 {
			filter.Prefetch(later)
		}
	}
}
