package commands

import (
	"github.com/cellserver/cellserver/internal/cuckoo"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

const errCuckooPosition replyError = "Invalid position"

func cuckooScanDump(c *call) error {
	iterator, ok := number.ParseInt(c.Args[2])
	if !ok || iterator < 0 {
		return errCuckooPosition
	}
	filter, err := existingFilter[value.Cuckoo](c, c.Key(1))
	if err != nil {
		return err
	}
	next, chunk := cuckooChunk(filter, iterator)
	c.Out.Array(2)
	c.Out.Int(next)
	if chunk == nil {
		c.Out.Null()
	} else {
		c.Out.Bulk(chunk)
	}
	return nil
}

// cuckooChunk gives all of a sub-filter that fits in a chunk, wherever in it the iterator points.
func cuckooChunk(filter value.Cuckoo, iterator int64) (next int64, chunk []byte) {
	header := filter.Header()
	slots, at := filter.SlotsAround(iterator - headerIterator)
	switch {
	case header.Items == 0:
		return 0, nil
	case iterator == 0:
		return headerIterator, header.Bytes()
	case slots == nil:
		return 0, nil
	case len(slots) > maxFilterChunk:
		slots = slots[at:min(at+maxFilterChunk, len(slots))]
	}
	return iterator + int64(len(slots)), slots
}

func cuckooLoadChunk(c *call) error {
	iterator, ok := number.ParseInt(c.Args[2])
	if !ok || iterator == 0 {
		return errCuckooPosition
	}
	key, chunk := c.Key(1), c.Args[3]
	filter, exists, err := getObject[value.Cuckoo](c, key)
	switch {
	case err != nil:
		return err
	case iterator == headerIterator && exists:
		return errFilterExists
	case iterator == headerIterator:
		return loadCuckooHeader(c, key, chunk)
	case !exists:
		return errNoFilter
	}
	loaded := iterator > 0 && c.Tx.Edit(key, func() bool {
		return filter.LoadChunk(iterator-headerIterator-int64(len(chunk)), chunk) == nil
	})
	if !loaded {
		return replyError("Couldn't load chunk!")
	}
	c.EmitRequest()
	return c.OK()
}

func loadCuckooHeader(c *call, key keyspace.Key, chunk []byte) error {
	header, ok := cuckoo.ParseHeader(chunk)
	if !ok {
		return replyError("Invalid header")
	}
	if int64(header.BucketSize) > largestBucketSize(c) {
		return errCuckooNotCreated
	}
	filter, err := cuckoo.FromHeader(header, maxFilterSize(c))
	if err != nil {
		return cuckooError(err, errCuckooNotCreated)
	}
	setEmptyCuckoo(c, key, filter)
	return c.OK()
}
