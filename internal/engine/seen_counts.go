package engine

import (
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/overview"
)

// A SeenCount is one of the things that are counted of calls that record in a set of seen items.
type SeenCount uint8

// The first two count items, and the others calls.
const (
	NewItems SeenCount = iota
	SeenItems
	FailedForMemory
	FailedForSize
	seenCounts
)

type (
	// A seenTally is a meter's.
	seenTally [seenCounts]int64
	// seenTotals are since the start, like those of decisions.
	seenTotals [seenCounts]atomic.Int64
)

// CountSeen adds to a count, unless the request comes from a primary or the log.
func (c *Call) CountSeen(count SeenCount, n int) {
	if c.meter != nil {
		c.meter.seen[count] += int64(n)
	}
}

func (t *seenTally) add(more *seenTally) {
	for count, n := range more {
		t[count] += n
	}
}

func (t *seenTotals) add(tally *seenTally) {
	for count, n := range tally {
		addAny(&t[count], n)
	}
}

func (t *seenTotals) read() overview.SeenCounts {
	return overview.SeenCounts{
		New: t[NewItems].Load(), Seen: t[SeenItems].Load(),
		FailedForMemory: t[FailedForMemory].Load(), FailedForSize: t[FailedForSize].Load(),
	}
}
