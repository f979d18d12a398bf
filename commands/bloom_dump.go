package commands

import (
	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	// headerIterator comes with a filter's header. Any other chunk comes with
	// headerIterator plus the offset at which that chunk ends.
	headerIterator = 1
	maxFilterChunk = 16 << 20

	errBadChunk replyError = "ERR received bad data"
)

func bloomScanDump(c *call) error {
	filter, err := existingFilter[value.Filter](c, c.Key(1))
	if err != nil {
		return err
	}
	iterator, ok := number.ParseInt(c.Args[2])
	if !ok {
		return replyError("Second argument must be numeric")
	}
	var next int64
	var chunk []byte
	if iterator == 0 {
		next, chunk = headerIterator, filter.Header()
	} else {
		chunk = filter.AppendChunk(nil, iterator-headerIterator, maxFilterChunk)
		if len(chunk) > 0 {
			next = iterator + int64(len(chunk))
		}
	}
	c.Out.Array(2)
	c.Out.Int(next)
	c.Out.Bulk(chunk)
	return nil
}

func bloomLoadChunk(c *call) error {
	iterator, ok := number.ParseInt(c.Args[2])
	if !ok {
		return replyError("ERR Second argument must be numeric")
	}
	key, chunk := c.Key(1), c.Args[3]
	filter, exists, err := getObject[value.Filter](c, key)
	switch {
	case err != nil:
		return err
	case !exists && iterator == headerIterator:
		if filter.Filter, err = bloom.FromHeader(chunk, maxFilterSize(c)); err == nil {
			c.Tx.SetObject(key, filter, keyspace.NoExpiry)
		}
	case !exists:
		return errNoFilter
	case iterator <= 0 || iterator < int64(len(chunk)):
		return errBadChunk
	default:
		c.Tx.Edit(key, func() bool {
			err = filter.LoadChunk(iterator-headerIterator-int64(len(chunk)), chunk)
			return err == nil
		})
	}
	if err != nil {
		return filterError(err, errBadChunk)
	}
	c.EmitRequest()
	return c.OK()
}
