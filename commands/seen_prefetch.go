package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/seen"
	"github.com/cellserver/cellserver/internal/value"
)

// prefetchSeen loads what the requests behind this one need: their places in the same large key, or else their own keys.
func prefetchSeen(c *call, filter value.Seen) {
	switch {
	case len(c.Upcoming) == 0:
	case !isOnSameKey(c, &c.Upcoming[0]):
		if !c.Prefetched {
			c.PrefetchObjects()
		}
	case filter.IsLarge():
		if !c.Upcoming[0].Prefetched {
			prefetchSeenHeads(c, filter)
		}
		var room [seen.HashSize]byte
		filter.PrefetchBlock(appendLastItem(room[:0], filter, &c.Upcoming[0]))
	}
}

func prefetchSeenHeads(c *call, filter value.Seen) {
	var room [seen.PrefetchedHeads * seen.HashSize]byte
	hashes := seen.Hashes(room[:0])
	for i := 0; i < min(len(c.Upcoming), seen.PrefetchedHeads) && isOnSameKey(c, &c.Upcoming[i]); i++ {
		hashes = appendLastItem(hashes, filter, &c.Upcoming[i])
		c.Upcoming[i].Prefetched = true
	}
	filter.PrefetchHeads(hashes)
}

func isOnSameKey(c *call, r *engine.Request) bool {
	return r.Cmd == c.Cmd && r.StartsWithKey() && bytes.Equal(r.Args[1], c.Args[1])
}

// appendLastItem takes the last, which needs no parsing and is mostly the only one.
func appendLastItem(hashes seen.Hashes, filter value.Seen, r *engine.Request) seen.Hashes {
	return hashes.Append(filter.Seed(), r.Args[len(r.Args)-1])
}
