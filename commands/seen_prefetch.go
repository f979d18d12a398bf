package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/seen"
	"github.com/cellserver/cellserver/internal/value"
)

// prefetchSeen loads what the requests behind this one need: their places in the same large key, or else their own keys.
func prefetchSeen(c *call, filter value.Seen) {
	if len(c.Upcoming) == 0 {
		return
	}
	next := &c.Upcoming[0]
	switch {
	case next.Prefetched:
	case !isOnSameKey(c, next):
		c.Tx.PrefetchObjects()
	case filter.IsLarge():
		prefetchSeenRun(c, filter)
	}
	c.Seen.PrefetchNext()
}

func prefetchSeenRun(c *call, filter value.Seen) {
	var room [seen.PrefetchedItems * seen.HashSize]byte
	hashes := seen.Hashes(room[:0])
	for i := 0; i < min(len(c.Upcoming), seen.PrefetchedItems) && isOnSameKey(c, &c.Upcoming[i]); i++ {
		r := &c.Upcoming[i]
		// The last item needs no parsing, and is mostly the only one.
		hashes, r.Prefetched = hashes.Append(filter.Seed(), r.Args[len(r.Args)-1]), true
	}
	c.Seen.Begin(filter.Filter, hashes)
}

func isOnSameKey(c *call, r *engine.Request) bool {
	return r.Cmd == c.Cmd && r.StartsWithKey() && bytes.Equal(r.Args[1], c.Args[1])
}
