package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/value"
)

// prefetchedItems are loaded together. Their bits fit in the processor's nearest cache.
const prefetchedItems = 32

// prefetchPipeline loads the items of this BF.ADD or BF.EXISTS and of those behind it on the same filter.
func (c *call) prefetchPipeline(filter value.Filter) {
	if c.prefetched || len(c.upcoming) == 0 {
		return
	}
	items := append(make([][]byte, 0, prefetchedItems), c.args[2])
	for i := range min(len(c.upcoming), prefetchedItems-1) {
		r := &c.upcoming[i]
		if len(r.args) != len(c.args) || r.firstAt != 1 || r.cmd.acl&aclBloom == 0 || !bytes.Equal(r.args[1], c.args[1]) {
			break
		}
		items, r.prefetched = append(items, r.args[2]), true
	}
	if len(items) > 1 {
		filter.Prefetch(items)
	}
}

// prefetchFrom is called with each index of a command's many items in turn.
func prefetchFrom(filter value.Filter, items [][]byte, i int) {
	if i%prefetchedItems == 0 && i+1 < len(items) {
		filter.Prefetch(items[i:min(i+prefetchedItems, len(items))])
	}
}
