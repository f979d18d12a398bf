package commands

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

func bloomCommands() []command {
	const writes, reads = write | denyOOM | module, readOnly | fast | module
	changed, read := firstKey("RW"), firstKey("RO")
	return []command{
		{Name: "bf.reserve", Arity: -4, Flags: writes, ACL: aclBloom, Keys: changed, Run: bloomReserve,
			Syntax: "key error_rate capacity [EXPANSION expansion] [NONSCALING]", Summary: "Creates an empty filter."},
		{Name: "bf.add", Arity: 3, Flags: writes | brief, ACL: aclBloom, Keys: changed, Run: bloomAdd,
			Syntax: "key item", Summary: "Adds an item, creating the filter if needed, and tells whether it was new."},
		{Name: "bf.madd", Arity: -3, Flags: writes, ACL: aclBloom, Keys: changed, Run: bloomAddMany,
			Syntax: "key item [item ...]", Summary: "Adds items in order, and stops at the first that the filter refuses."},
		{Name: "bf.insert", Arity: -4, Flags: writes, ACL: aclBloom, Keys: changed, Run: bloomInsert,
			Syntax:  "key [CAPACITY capacity] [ERROR error] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item [item ...]",
			Summary: "Adds items like BF.MADD, with parameters for the filter if it is missing."},
		{Name: "bf.exists", Arity: 3, Flags: reads, ACL: aclBloom, Keys: read, Run: bloomExists,
			Syntax: "key item", Summary: "Tells whether an item may have been added. A no is certain."},
		{Name: "bf.mexists", Arity: -3, Flags: reads, ACL: aclBloom, Keys: read, Run: existsMany[value.Filter],
			Syntax: "key item [item ...]", Summary: "Tells for each item whether it may have been added."},
		{Name: "bf.card", Arity: 2, Flags: reads, ACL: aclBloom, Keys: read, Run: bloomCard,
			Syntax: "key", Summary: "Counts the items that were new when added."},
		{Name: "bf.info", Arity: -2, Flags: reads, ACL: aclBloom, Keys: read, Run: bloomInfo,
			Syntax: "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]", Summary: "Describes a filter."},
		{Name: "bf.debug", Arity: 2, Flags: reads, ACL: aclBloom, Keys: read, Run: bloomDebug,
			Syntax: "key", Summary: "Describes each of a filter's sub-filters."},
		{Name: "bf.scandump", Arity: 3, Flags: reads, ACL: aclBloom, Keys: read, Run: bloomScanDump,
			Syntax: "key iterator", Summary: "Exports a filter in chunks. Start with iterator 0 and go on until it is 0 again."},
		{Name: "bf.loadchunk", Arity: 4, Flags: writes, ACL: aclBloom, Keys: changed, Run: bloomLoadChunk,
			Syntax: "key iterator data", Summary: "Imports one reply of BF.SCANDUMP."},
	}
}

const (
	errNoFilter       replyError = "ERR not found"
	errFilterExists   replyError = "ERR item exists"
	errFilterFull     replyError = "ERR non scaling filter is full"
	errFilterTooLarge replyError = "ERR filter would be larger than bf-max-filter-size"
	errFilterStuck    replyError = "ERR problem inserting into filter"
)

// filterError words an error of package bloom, as otherwise if it has no reply of its own.
func filterError(err error, otherwise replyError) error {
	switch {
	case errors.Is(err, bloom.ErrFull):
		return errFilterFull
	case errors.Is(err, bloom.ErrTooLarge):
		return errFilterTooLarge
	case errors.Is(err, bloom.ErrOffset):
		return replyError("ERR invalid offset - no link found")
	case errors.Is(err, bloom.ErrChunkTooLong):
		return replyError("ERR invalid chunk - Too big for current filter")
	}
	return otherwise
}

func maxFilterSize(c *call) int64 { return c.Settings().BloomMaxSize }

// existingFilter returns a key that must be a filter of type T.
func existingFilter[T value.Object](c *call, key keyspace.Key) (T, error) {
	filter, exists, err := getObject[T](c, key)
	if err == nil && !exists {
		err = errNoFilter
	}
	return filter, err
}

func bloomAdd(c *call) error {
	key := c.Key(1)
	filter, err := ensureFilter(c, key, defaultFilterParams(c))
	if err != nil {
		return err
	}
	added := c.Tx.Edit(key, func() (isNew bool) {
		isNew, err = filter.Add(c.Args[2], maxFilterSize(c))
		return isNew
	})
	prefetchPipeline(c, filter) // only now, or its loads would crowd out this item's
	if err != nil {
		return filterError(err, errFilterStuck)
	}
	if added {
		c.EmitRequest()
	}
	c.Out.Bool(added)
	return nil
}

func bloomAddMany(c *call) error {
	key := c.Key(1)
	filter, err := ensureFilter(c, key, defaultFilterParams(c))
	if err == nil {
		addItems(c, key, filter, c.Args[2:])
	}
	return err
}

// addItems answers for each item. A refusal is the reply's last element, and
// the items before it stay added.
func addItems(c *call, key keyspace.Key, filter value.Filter, items [][]byte) {
	effect := append(make([][]byte, 0, 2+len(items)), []byte("BF.MADD"), c.Args[1])
	start, answered, maxSize := len(c.Out.Buf), 0, maxFilterSize(c)
	changed := c.Tx.Edit(key, func() bool {
		for i, item := range items {
			prefetchFrom(filter, items, i)
			answered++
			isNew, err := filter.Add(item, maxSize)
			if err != nil {
				c.Fail(filterError(err, errFilterStuck))
				break
			}
			if isNew {
				effect = append(effect, item)
			}
			c.Out.Bool(isNew)
		}
		return len(effect) > 2
	})
	if changed {
		c.Tx.Emit(effect...)
	}
	c.Out.Insert(start, func(head *reply.Writer) { head.Array(answered) })
}

// bloomExists takes a key of another type for an empty filter, as RedisBloom does.
func bloomExists(c *call) error {
	filter, isFilter := c.Tx.Get(c.Key(1)).Object.(value.Filter)
	if isFilter {
		prefetchPipeline(c, filter)
	}
	c.Out.Bool(isFilter && filter.Exists(c.Args[2]))
	return nil
}

type anyFilter interface {
	value.Object
	Exists(item []byte) bool
}

func existsMany[F anyFilter](c *call) error {
	filter, isFilter := c.Tx.Get(c.Key(1)).Object.(F)
	items := c.Args[2:]
	c.Out.Array(len(items))
	for i, item := range items {
		if isFilter {
			prefetchFrom(filter, items, i)
		}
		c.Out.Bool(isFilter && filter.Exists(item))
	}
	return nil
}

func bloomCard(c *call) error {
	filter, exists, err := getObject[value.Filter](c, c.Key(1))
	switch {
	case err != nil:
		return err
	case !exists:
		return c.ReplyInt(0)
	}
	return c.ReplyInt(filter.Count())
}

func bloomInfo(c *call) error {
	if len(c.Args) > 3 {
		return errArity(c)
	}
	filter, err := existingFilter[value.Filter](c, c.Key(1))
	if err != nil {
		return err
	}
	type field struct {
		option, label string
		value         int64
		null          bool
	}
	expansion, scales := filter.Expansion()
	fields := []field{
		{option: "capacity", label: "Capacity", value: filter.Capacity()},
		{option: "size", label: "Size", value: filter.Size()},
		{option: "filters", label: "Number of filters", value: int64(len(filter.Layers()))},
		{option: "items", label: "Number of items inserted", value: filter.Count()},
		{option: "expansion", label: "Expansion rate", value: int64(expansion), null: !scales},
	}
	if len(c.Args) == 3 {
		fields = slices.DeleteFunc(fields, func(f field) bool { return !is(c.Args[2], f.option) })
		if len(fields) == 0 {
			return replyError("Invalid information value")
		}
	}
	labelled := len(fields) > 1 || c.Out.RESP3
	if labelled {
		c.Out.Map(len(fields))
	} else {
		c.Out.Array(1)
	}
	for _, f := range fields {
		if labelled {
			c.Out.Status(f.label)
		}
		if f.null {
			c.Out.Null()
		} else {
			c.Out.Int(f.value)
		}
	}
	return nil
}

func bloomDebug(c *call) error {
	filter, err := existingFilter[value.Filter](c, c.Key(1))
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("size:%d", filter.Count())}
	for _, l := range filter.Layers() {
		lines = append(lines, fmt.Sprintf("bytes:%d bits:%d hashes:%d hashwidth:64 capacity:%d size:%d ratio:%.6g",
			l.Bits/8, l.Bits, l.Probes, l.Capacity, l.Count, l.ErrorRate))
	}
	return c.ReplyStrings(lines)
}
