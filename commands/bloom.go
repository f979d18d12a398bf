package commands

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

func bloomCommands() []command {
	const writes, reads = write | denyOOM | module, readOnly | fast | module
	changed, read := firstKey("RW"), firstKey("RO")
	return []command{
		{name: "bf.reserve", arity: -4, flags: writes, acl: aclBloom, keys: changed, run: bloomReserve,
			syntax: "key error_rate capacity [EXPANSION expansion] [NONSCALING]", summary: "Creates an empty filter."},
		{name: "bf.add", arity: 3, flags: writes | brief, acl: aclBloom, keys: changed, run: bloomAdd,
			syntax: "key item", summary: "Adds an item, creating the filter if needed, and tells whether it was new."},
		{name: "bf.madd", arity: -3, flags: writes, acl: aclBloom, keys: changed, run: bloomAddMany,
			syntax: "key item [item ...]", summary: "Adds items in order, and stops at the first that the filter refuses."},
		{name: "bf.insert", arity: -4, flags: writes, acl: aclBloom, keys: changed, run: bloomInsert,
			syntax:  "key [CAPACITY capacity] [ERROR error] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item [item ...]",
			summary: "Adds items like BF.MADD, with parameters for the filter if it is missing."},
		{name: "bf.exists", arity: 3, flags: reads, acl: aclBloom, keys: read, run: bloomExists,
			syntax: "key item", summary: "Tells whether an item may have been added. A no is certain."},
		{name: "bf.mexists", arity: -3, flags: reads, acl: aclBloom, keys: read, run: bloomExistsMany,
			syntax: "key item [item ...]", summary: "Tells for each item whether it may have been added."},
		{name: "bf.card", arity: 2, flags: reads, acl: aclBloom, keys: read, run: bloomCard,
			syntax: "key", summary: "Counts the items that were new when added."},
		{name: "bf.info", arity: -2, flags: reads, acl: aclBloom, keys: read, run: bloomInfo,
			syntax: "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]", summary: "Describes a filter."},
		{name: "bf.debug", arity: 2, flags: reads, acl: aclBloom, keys: read, run: bloomDebug,
			syntax: "key", summary: "Describes each of a filter's sub-filters."},
		{name: "bf.scandump", arity: 3, flags: reads, acl: aclBloom, keys: read, run: bloomScanDump,
			syntax: "key iterator", summary: "Exports a filter in chunks. Start with iterator 0 and go on until it is 0 again."},
		{name: "bf.loadchunk", arity: 4, flags: writes, acl: aclBloom, keys: changed, run: bloomLoadChunk,
			syntax: "key iterator data", summary: "Imports one reply of BF.SCANDUMP."},
	}
}

const (
	errNoFilter       replyError = "ERR not found"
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

func (c *call) maxFilterSize() int64 { return c.settings().BloomMaxSize }

// existingFilter returns a key that must be a filter.
func (c *call) existingFilter(key keyspace.Key) (value.Filter, error) {
	filter, exists, err := getObject[value.Filter](c, key)
	if err == nil && !exists {
		err = errNoFilter
	}
	return filter, err
}

func bloomAdd(c *call) error {
	key := c.key(1)
	filter, err := c.ensureFilter(key, c.defaultFilterParams())
	if err != nil {
		return err
	}
	c.prefetchPipeline(filter)
	added := c.tx.Edit(key, func() (isNew bool) {
		isNew, err = filter.Add(c.args[2], c.maxFilterSize())
		return isNew
	})
	if err != nil {
		return filterError(err, errFilterStuck)
	}
	if added {
		c.emitRequest()
	}
	c.out.Bool(added)
	return nil
}

func bloomAddMany(c *call) error {
	key := c.key(1)
	filter, err := c.ensureFilter(key, c.defaultFilterParams())
	if err == nil {
		c.addItems(key, filter, c.args[2:])
	}
	return err
}

// addItems answers for each item. A refusal is the reply's last element, and
// the items before it stay added.
func (c *call) addItems(key keyspace.Key, filter value.Filter, items [][]byte) {
	effect := append(make([][]byte, 0, 2+len(items)), []byte("BF.MADD"), c.args[1])
	start, answered, maxSize := len(c.out.Buf), 0, c.maxFilterSize()
	changed := c.tx.Edit(key, func() bool {
		for i, item := range items {
			prefetchFrom(filter, items, i)
			answered++
			isNew, err := filter.Add(item, maxSize)
			if err != nil {
				c.fail(filterError(err, errFilterStuck))
				break
			}
			if isNew {
				effect = append(effect, item)
			}
			c.out.Bool(isNew)
		}
		return len(effect) > 2
	})
	if changed {
		c.tx.Emit(effect...)
	}
	var header resp.Writer
	header.Array(answered)
	c.out.Buf = slices.Insert(c.out.Buf, start, header.Buf...)
}

// bloomExists takes a key of another type for an empty filter, as RedisBloom does.
func bloomExists(c *call) error {
	filter, isFilter := c.tx.Get(c.key(1)).Object.(value.Filter)
	if isFilter {
		c.prefetchPipeline(filter)
	}
	c.out.Bool(isFilter && filter.Exists(c.args[2]))
	return nil
}

func bloomExistsMany(c *call) error {
	filter, isFilter := c.tx.Get(c.key(1)).Object.(value.Filter)
	items := c.args[2:]
	c.out.Array(len(items))
	for i, item := range items {
		if isFilter {
			prefetchFrom(filter, items, i)
		}
		c.out.Bool(isFilter && filter.Exists(item))
	}
	return nil
}

func bloomCard(c *call) error {
	filter, exists, err := getObject[value.Filter](c, c.key(1))
	switch {
	case err != nil:
		return err
	case !exists:
		return c.replyInt(0)
	}
	return c.replyInt(filter.Count())
}

func bloomInfo(c *call) error {
	if len(c.args) > 3 {
		return errArity(c.cmd.name)
	}
	filter, err := c.existingFilter(c.key(1))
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
	if len(c.args) == 3 {
		fields = slices.DeleteFunc(fields, func(f field) bool { return !is(c.args[2], f.option) })
		if len(fields) == 0 {
			return replyError("Invalid information value")
		}
	}
	labelled := len(fields) > 1 || c.out.RESP3
	if labelled {
		c.out.Map(len(fields))
	} else {
		c.out.Array(1)
	}
	for _, f := range fields {
		if labelled {
			c.out.Status(f.label)
		}
		if f.null {
			c.out.Null()
		} else {
			c.out.Int(f.value)
		}
	}
	return nil
}

func bloomDebug(c *call) error {
	filter, err := c.existingFilter(c.key(1))
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("size:%d", filter.Count())}
	for _, l := range filter.Layers() {
		lines = append(lines, fmt.Sprintf("bytes:%d bits:%d hashes:%d hashwidth:64 capacity:%d size:%d ratio:%.6g",
			l.Bits/8, l.Bits, l.Probes, l.Capacity, l.Count, l.ErrorRate))
	}
	return c.replyStrings(lines)
}
