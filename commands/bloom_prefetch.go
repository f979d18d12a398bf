package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/value"
)

// itemLead is how many items before its own turn an item's memory is asked for. One can take twenty cache lines.
const itemLead = 3

// prefetchPipeline is for a command with one item. It loads the items behind it on the same filter, or else their own filters.
func prefetchPipeline(c *call, filter value.Object) {
	for i := range min(len(c.Upcoming), itemLead) {
		r := &c.Upcoming[i]
		if r.Prefetched {
			continue
		}
		if len(r.Args) != len(c.Args) || !r.StartsWithKey() || r.Cmd.ACL&aclFilters == 0 || !bytes.Equal(r.Args[1], c.Args[1]) {
			c.Tx.PrefetchObjects()
			return
		}
		r.Prefetched = true
		prefetchItems(filter, r.Args[2:])
	}
}

// prefetchFrom is called with each index of a command's many items in turn.
func prefetchFrom(filter value.Object, items [][]byte, i int) {
	if i%itemLead == 0 && i+itemLead < len(items) {
		prefetchItems(filter, items[i+itemLead:min(i+2*itemLead, len(items))])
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
