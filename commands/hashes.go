package commands

import (
	"slices"
	"strconv"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
)

func hashCommands() []command {
	const grows, looks = write | denyOOM | fast, readOnly | fast
	set, counted := firstKey("RW update"), firstKey("RW access update")
	read, measured := firstKey("RO access"), firstKey("RO")
	return []command{
		{Name: "hset", Arity: -4, Flags: grows, ACL: aclHash, Keys: set, Run: hashSet,
			Syntax: "key field value [field value ...]", Summary: "Sets fields, and counts those that are new."},
		{Name: "hmset", Arity: -4, Flags: grows, ACL: aclHash, Keys: set, Run: hashSetMany,
			Syntax: "key field value [field value ...]", Summary: "The same as HSET, but answers OK."},
		{Name: "hsetnx", Arity: 4, Flags: grows, ACL: aclHash, Keys: firstKey("RW insert"), Run: hashSetIfMissing,
			Syntax: "key field value", Summary: "Sets a field if it is missing."},
		{Name: "hget", Arity: 3, Flags: looks, ACL: aclHash, Keys: read, Run: hashGet,
			Syntax: "key field", Summary: "Returns a field's value."},
		{Name: "hmget", Arity: -3, Flags: looks, ACL: aclHash, Keys: read, Run: hashGetMany,
			Syntax: "key field [field ...]", Summary: "Returns the values of several fields."},
		{Name: "hgetall", Arity: 2, Flags: readOnly, ACL: aclHash, Keys: read, Run: hashGetAll,
			Syntax: "key", Summary: "Returns every field with its value."},
		{Name: "hdel", Arity: -3, Flags: write | fast, ACL: aclHash, Keys: firstKey("RW delete"), Run: hashDelete,
			Syntax: "key field [field ...]", Summary: "Deletes fields, and the key with its last one."},
		{Name: "hgetdel", Arity: -5, Flags: write | fast, ACL: aclHash, Keys: firstKey("RW access delete"), Run: hashGetDelete,
			Syntax: "key FIELDS numfields field [field ...]", Summary: "Deletes fields, and returns their values."},
		{Name: "hexists", Arity: 3, Flags: looks, ACL: aclHash, Keys: measured, Run: hashExists,
			Syntax: "key field", Summary: "Tells whether a field exists."},
		{Name: "hlen", Arity: 2, Flags: looks, ACL: aclHash, Keys: measured, Run: collectionLen[value.Hash],
			Syntax: "key", Summary: "Counts the fields."},
		{Name: "hstrlen", Arity: 3, Flags: looks, ACL: aclHash, Keys: measured, Run: hashValueLen,
			Syntax: "key field", Summary: "Returns the length of a field's value."},
		{Name: "hkeys", Arity: 2, Flags: readOnly, ACL: aclHash, Keys: read, Run: hashFields,
			Syntax: "key", Summary: "Lists the fields."},
		{Name: "hvals", Arity: 2, Flags: readOnly, ACL: aclHash, Keys: read, Run: hashValues,
			Syntax: "key", Summary: "Lists the values."},
		{Name: "hincrby", Arity: 4, Flags: grows, ACL: aclHash, Keys: counted, Run: hashIncrBy,
			Syntax: "key field increment", Summary: "Adds to the integer in a field."},
		{Name: "hincrbyfloat", Arity: 4, Flags: grows, ACL: aclHash, Keys: counted, Run: hashIncrByFloat,
			Syntax: "key field increment", Summary: "Adds to the floating-point number in a field."},
		{Name: "hrandfield", Arity: -2, Flags: readOnly, ACL: aclHash, Keys: read, Run: hashRandom,
			Syntax: "key [count [WITHVALUES]]", Summary: "Returns fields chosen at random. With a negative count they may repeat."},
		{Name: "hscan", Arity: -3, Flags: readOnly, ACL: aclHash, Keys: read, Run: hashScan,
			Syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", Summary: "Lists the fields and values, a few at a time."},
	}
}

// editFields is editCollection for a request whose arguments are fields, each with one more word.
func editFields(c *call, eventName string, change func(*value.Hash) (effect, error)) error {
	return editAndAnnounce(c, c.Key(1), change, func() {
		if !c.Tx.Announces(event.Hash) {
			return
		}
		var fields [][]byte
		for pair := range slices.Chunk(c.Args[2:], 2) {
			fields = append(fields, pair[0])
		}
		c.Tx.NotifyFields(event.Hash, eventName, c.Key(1), fields)
	})
}

func hashSet(c *call) error {
	added, err := setFields(c)
	if err != nil {
		return err
	}
	return c.ReplyInt(added)
}

func hashSetMany(c *call) error {
	if _, err := setFields(c); err != nil {
		return err
	}
	return c.OK()
}

// setFields is a write even if every value stays the same, as in Redis and like SET.
func setFields(c *call) (added int64, err error) {
	if len(c.Args)%2 != 0 {
		return 0, errArity(c)
	}
	err = editFields(c, "hset", func(hash *value.Hash) (effect, error) {
		for i := 2; i < len(c.Args); i += 2 {
			isNew := hash.Set(c.Args[i], c.Args[i+1])
			if isNew {
				added++
			}
		}
		return c.Args, nil
	})
	return added, err
}

func hashSetIfMissing(c *call) error {
	return editFields(c, "hset", func(hash *value.Hash) (effect, error) {
		_, exists := hash.Get(c.Args[2])
		if !exists {
			hash.Set(c.Args[2], c.Args[3])
		}
		return requestIf(c, !exists), c.ReplyFlag(!exists)
	})
}

func hashGet(c *call) error {
	hash, err := readCollection[value.Hash](c)
	if err != nil {
		return err
	}
	for _, field := range c.Args[2:] {
		replyField(c, hash, field)
	}
	return nil
}

func replyField(c *call, hash *value.Hash, field []byte) {
	if text, exists := hash.Get(field); exists {
		c.Out.Bulk(text)
	} else {
		c.Out.Null()
	}
}

func hashGetMany(c *call) error {
	c.Out.Array(len(c.Args) - 2)
	return hashGet(c)
}

func hashExists(c *call) error {
	hash, err := readCollection[value.Hash](c)
	if err != nil {
		return err
	}
	_, exists := hash.Get(c.Args[2])
	return c.ReplyFlag(exists)
}

func hashValueLen(c *call) error {
	hash, err := readCollection[value.Hash](c)
	if err != nil {
		return err
	}
	text, _ := hash.Get(c.Args[2])
	return c.ReplyInt(int64(len(text)))
}

func hashGetAll(c *call) error {
	return listHash(c, c.Out.Map, func(field, text []byte) {
		c.Out.Bulk(field)
		c.Out.Bulk(text)
	})
}

func hashFields(c *call) error {
	return listHash(c, c.Out.Array, func(field, _ []byte) { c.Out.Bulk(field) })
}

func hashValues(c *call) error {
	return listHash(c, c.Out.Array, func(_, text []byte) { c.Out.Bulk(text) })
}

func listHash(c *call, start func(fields int), each func(field, text []byte)) error {
	hash, err := readCollection[value.Hash](c)
	if err != nil {
		return err
	}
	start(hash.Len())
	for field, text := range hash.All() {
		each(field, text)
	}
	return nil
}

// numberInField returns zero for a missing field.
func numberInField[N any](hash *value.Hash, field []byte, parse func([]byte) (N, bool)) (n N, ok bool) {
	if text, exists := hash.Get(field); exists {
		return parse(text)
	}
	return n, true
}

func hashIncrBy(c *call) error {
	delta, err := parseInt(c.Args[3])
	if err != nil {
		return err
	}
	return editFields(c, c.Cmd.Name, func(hash *value.Hash) (effect, error) {
		n, ok := numberInField(hash, c.Args[2], number.ParseInt)
		if !ok {
			return nil, replyError("ERR hash value is not an integer")
		}
		sum, ok := addInts(n, delta)
		if !ok {
			return nil, errOverflow
		}
		var digits [20]byte
		hash.Set(c.Args[2], strconv.AppendInt(digits[:0], sum, 10))
		return c.Args, c.ReplyInt(sum)
	})
}

func hashIncrByFloat(c *call) error {
	delta, err := parseLongDouble(c.Args[3])
	switch {
	case err != nil:
		return err
	case delta.IsInf():
		return replyError("ERR value is NaN or Infinity")
	}
	return editFields(c, c.Cmd.Name, func(hash *value.Hash) (effect, error) {
		x, ok := numberInField(hash, c.Args[2], number.ParseLongDouble)
		if !ok {
			return nil, replyError("ERR hash value is not a float")
		}
		sum, finite := x.Add(delta)
		if !finite {
			return nil, errNotFinite
		}
		text := sum.Append(nil)
		hash.Set(c.Args[2], text)
		c.Out.Bulk(text)
		return effectOnKey(c, "HSET", c.Args[2], text), nil
	})
}

func hashScan(c *call) error {
	return scanCollection(c, scansFields, func(hash *value.Hash, cursor uint64, options scanOptions, found *bulkList) uint64 {
		return hash.Scan(cursor, options.count, func(field, text []byte) {
			if !matches(options.pattern, field) {
				return
			}
			found.add(field)
			if !options.noValues {
				found.add(text)
			}
		})
	})
}
