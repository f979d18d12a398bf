package commands

import (
	"errors"
	"fmt"

	"github.com/cellserver/cellserver/internal/cuckoo"
	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

func cuckooCommands() []command {
	const writes, reads = write | denyOOM | module, readOnly | fast | module
	const insertSyntax = "key [CAPACITY capacity] [NOCREATE] ITEMS item [item ...]"
	changed, read := firstKey("RW"), firstKey("RO")
	return []command{
		{Name: "cf.reserve", Arity: -3, Flags: writes, ACL: aclCuckoo, Keys: changed, Run: cuckooReserve,
			Syntax:  "key capacity [BUCKETSIZE bucketsize] [MAXITERATIONS maxiterations] [EXPANSION expansion]",
			Summary: "Creates an empty cuckoo filter."},
		{Name: "cf.add", Arity: 3, Flags: writes | brief, ACL: aclCuckoo, Keys: changed, Run: everyItem.add,
			Syntax: "key item", Summary: "Adds an item once more, creating the filter if needed."},
		{Name: "cf.addnx", Arity: 3, Flags: writes | brief, ACL: aclCuckoo, Keys: changed, Run: onlyNewItems.add,
			Syntax: "key item", Summary: "Adds an item unless it seems to be there, and tells whether it did."},
		{Name: "cf.insert", Arity: -4, Flags: writes, ACL: aclCuckoo, Keys: changed, Run: everyItem.insert,
			Syntax: insertSyntax, Summary: "Adds items like CF.ADD, and tells for each whether there was room."},
		{Name: "cf.insertnx", Arity: -4, Flags: writes, ACL: aclCuckoo, Keys: changed, Run: onlyNewItems.insert,
			Syntax: insertSyntax, Summary: "Adds items like CF.ADDNX, and answers -1 for one that finds no room."},
		{Name: "cf.exists", Arity: 3, Flags: reads, ACL: aclCuckoo, Keys: read, Run: cuckooExists,
			Syntax: "key item", Summary: "Tells whether an item may be in the filter."},
		{Name: "cf.mexists", Arity: -3, Flags: reads, ACL: aclCuckoo, Keys: read, Run: existsMany[value.Cuckoo],
			Syntax: "key item [item ...]", Summary: "Tells for each item whether it may be in the filter."},
		{Name: "cf.count", Arity: 3, Flags: reads, ACL: aclCuckoo, Keys: read, Run: cuckooCount,
			Syntax: "key item", Summary: "Estimates how often an item is in the filter. It may say too much."},
		{Name: "cf.del", Arity: 3, Flags: write | fast | mayStall | module, ACL: aclCuckoo, Keys: changed, Run: cuckooDelete,
			Syntax: "key item", Summary: "Removes an item once. Removing one that was never added may remove another."},
		// RedisBloom calls it a read, and passes it on all the same.
		{Name: "cf.compact", Arity: -1, Flags: reads | mayStall | memoizes | logged | publishes, ACL: aclCuckoo, Keys: changed, Run: cuckooCompact,
			Syntax: "key", Summary: "Moves items to older sub-filters, and drops the newest ones if that empties them."},
		{Name: "cf.info", Arity: 2, Flags: reads, ACL: aclCuckoo, Keys: read, Run: cuckooInfo,
			Syntax: "key", Summary: "Describes a cuckoo filter."},
		{Name: "cf.debug", Arity: -1, Flags: reads, ACL: aclCuckoo, Keys: read, Run: cuckooDebug,
			Syntax: "key", Summary: "Describes a cuckoo filter in one line."},
		{Name: "cf.scandump", Arity: 3, Flags: reads, ACL: aclCuckoo, Keys: read, Run: cuckooScanDump,
			Syntax: "key iterator", Summary: "Exports a filter that has items, in chunks. Start with iterator 0 and go on until it is 0 again."},
		{Name: "cf.loadchunk", Arity: 4, Flags: writes, ACL: aclCuckoo, Keys: changed, Run: cuckooLoadChunk,
			Syntax: "key iterator data", Summary: "Imports one reply of CF.SCANDUMP."},
	}
}

const errCuckooFull replyError = "Filter is full"

// cuckooError words an error of package cuckoo, as otherwise if it has no reply of its own.
func cuckooError(err error, otherwise replyError) error {
	if errors.Is(err, cuckoo.ErrFull) {
		return errCuckooFull
	}
	return filterError(err, otherwise)
}

// cuckooOrNone takes a key of another type for a missing one, as most of RedisBloom's commands do.
func cuckooOrNone(c *call, key keyspace.Key) (value.Cuckoo, bool) {
	filter, isFilter := c.Tx.Get(key).Object.(value.Cuckoo)
	return filter, isFilter
}

// A cuckooAdder tells the NX commands from the others.
type cuckooAdder struct{ onlyNew bool }

var everyItem, onlyNewItems = cuckooAdder{}, cuckooAdder{onlyNew: true}

func (a cuckooAdder) store(filter value.Cuckoo, item []byte, maxSize int64) (stored bool, err error) {
	if a.onlyNew && filter.Exists(item) {
		return false, nil
	}
	err = filter.Add(item, maxSize)
	return err == nil, err
}

func (a cuckooAdder) add(c *call) error {
	key := c.Key(1)
	filter, err := cuckooToAddTo(c, key, c.Settings().Cuckoo.Capacity)
	if err != nil {
		return err
	}
	prefetchPipeline(c, filter)
	stored := c.Tx.Edit(key, func() (stored bool) {
		stored, err = a.store(filter, c.Args[2], maxFilterSize(c))
		return stored
	})
	if err != nil {
		return cuckooError(err, errFilterStuck)
	}
	if stored {
		c.EmitRequest()
	}
	c.Out.Bool(stored)
	return nil
}

func (a cuckooAdder) insert(c *call) error {
	request, err := parseCuckooInsert(c)
	if err != nil {
		return err
	}
	key := c.Key(1)
	if request.noCreate && !c.Tx.Get(key).Exists {
		return errNoFilter
	}
	filter, err := cuckooToAddTo(c, key, request.capacity)
	if err == nil {
		a.storeAll(c, key, filter, request.items)
	}
	return err
}

// storeAll answers for each item, and goes on past one for which a fixed filter has no room. If the filter
// may not grow as it should, that error is the reply's last element. The effect has only the items stored.
func (a cuckooAdder) storeAll(c *call, key keyspace.Key, filter value.Cuckoo, items [][]byte) {
	effect := append(make([][]byte, 0, 4+len(items)), []byte("CF.INSERT"), c.Args[1], []byte("NOCREATE"), []byte("ITEMS"))
	withoutItems := len(effect)
	start, answered, maxSize := len(c.Out.Buf), 0, maxFilterSize(c)
	changed := c.Tx.Edit(key, func() bool {
		for i, item := range items {
			prefetchFrom(filter, items, i)
			answered++
			stored, err := a.store(filter, item, maxSize)
			full := errors.Is(err, cuckoo.ErrFull)
			if err != nil && !full {
				c.Fail(cuckooError(err, errFilterStuck))
				break
			}
			if stored {
				effect = append(effect, item)
			}
			a.answerItem(&c.Out, stored, full)
		}
		return len(effect) > withoutItems
	})
	if changed {
		c.Tx.Emit(effect...)
	}
	c.Out.Insert(start, func(head *reply.Writer) { head.Array(answered) })
}

// answerItem uses a boolean only where there are just two answers.
func (a cuckooAdder) answerItem(out *reply.Writer, stored, full bool) {
	switch {
	case out.RESP3 && !a.onlyNew:
		out.Bool(stored)
	case stored:
		out.Int(1)
	case full:
		out.Int(-1)
	default:
		out.Int(0)
	}
}

func cuckooExists(c *call) error {
	filter, isFilter := cuckooOrNone(c, c.Key(1))
	if isFilter {
		prefetchPipeline(c, filter)
	}
	c.Out.Bool(isFilter && filter.Exists(c.Args[2]))
	return nil
}

func cuckooCount(c *call) error {
	filter, isFilter := cuckooOrNone(c, c.Key(1))
	if !isFilter {
		return c.ReplyInt(0)
	}
	prefetchPipeline(c, filter)
	return c.ReplyInt(int64(filter.Count(c.Args[2])))
}

func cuckooDelete(c *call) error {
	key := c.Key(1)
	filter, isFilter := cuckooOrNone(c, key)
	if !isFilter {
		return replyError("Not found")
	}
	prefetchPipeline(c, filter)
	deleted := c.Tx.Edit(key, func() bool { return filter.Delete(c.Args[2]) })
	if deleted {
		c.EmitRequest()
	}
	c.Out.Bool(deleted)
	return nil
}

func cuckooCompact(c *call) error {
	if len(c.Args) != 2 {
		return errArity(c)
	}
	key := c.Key(1)
	filter, isFilter := cuckooOrNone(c, key)
	if !isFilter {
		return replyError("Cuckoo filter was not found")
	}
	// A replica's filter must stay as its primary's, or later items would go to other slots.
	if c.Engine.Node().Following() && !c.Replayed() {
		return c.OK()
	}
	if changed := c.Tx.Edit(key, filter.Compact); changed {
		c.EmitRequest()
	}
	return c.OK()
}

func cuckooInfo(c *call) error {
	filter, err := existingFilter[value.Cuckoo](c, c.Key(1))
	if err != nil {
		return err
	}
	h := filter.Header()
	fields := []struct {
		label string
		value int64
	}{
		{"Size", filter.Size()},
		{"Number of buckets", int64(h.Buckets)},
		{"Number of filters", int64(h.SubFilters)},
		{"Number of items inserted", int64(h.Items)},
		{"Number of items deleted", int64(h.Deletes)},
		{"Bucket size", int64(h.BucketSize)},
		{"Expansion rate", int64(h.Expansion)},
		{"Max iterations", int64(h.Iterations)},
	}
	c.Out.Map(len(fields))
	for _, f := range fields {
		c.Out.Status(f.label)
		c.Out.Int(f.value)
	}
	return nil
}

func cuckooDebug(c *call) error {
	if len(c.Args) != 2 {
		return errArity(c)
	}
	filter, err := existingFilter[value.Cuckoo](c, c.Key(1))
	if err != nil {
		return err
	}
	h := filter.Header()
	c.Out.BulkString(fmt.Sprintf("bktsize:%d buckets:%d items:%d deletes:%d filters:%d max_iterations:%d expansion:%d",
		h.BucketSize, h.Buckets, h.Items, h.Deletes, h.SubFilters, h.Iterations, h.Expansion))
	return nil
}
