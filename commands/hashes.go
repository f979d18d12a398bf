package commands

import (
	"strconv"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
)

func hashCommands() []command {
	const grows, looks = write | denyOOM | fast, readOnly | fast
	set, counted := firstKey("RW update"), firstKey("RW access update")
	read, measured := firstKey("RO access"), firstKey("RO")
	return []command{
		{name: "hset", arity: -4, flags: grows, acl: aclHash, keys: set, run: hashSet,
			syntax: "key field value [field value ...]", summary: "Sets fields, and counts those that are new."},
		{name: "hmset", arity: -4, flags: grows, acl: aclHash, keys: set, run: hashSetMany,
			syntax: "key field value [field value ...]", summary: "The same as HSET, but answers OK."},
		{name: "hsetnx", arity: 4, flags: grows, acl: aclHash, keys: firstKey("RW insert"), run: hashSetIfMissing,
			syntax: "key field value", summary: "Sets a field if it is missing."},
		{name: "hget", arity: 3, flags: looks, acl: aclHash, keys: read, run: hashGet,
			syntax: "key field", summary: "Returns a field's value."},
		{name: "hmget", arity: -3, flags: looks, acl: aclHash, keys: read, run: hashGetMany,
			syntax: "key field [field ...]", summary: "Returns the values of several fields."},
		{name: "hgetall", arity: 2, flags: readOnly, acl: aclHash, keys: read, run: hashGetAll,
			syntax: "key", summary: "Returns every field with its value."},
		{name: "hdel", arity: -3, flags: write | fast, acl: aclHash, keys: firstKey("RW delete"), run: editEach((*value.Hash).Delete),
			syntax: "key field [field ...]", summary: "Deletes fields, and the key with its last one."},
		{name: "hexists", arity: 3, flags: looks, acl: aclHash, keys: measured, run: hashExists,
			syntax: "key field", summary: "Tells whether a field exists."},
		{name: "hlen", arity: 2, flags: looks, acl: aclHash, keys: measured, run: collectionLen[value.Hash],
			syntax: "key", summary: "Counts the fields."},
		{name: "hstrlen", arity: 3, flags: looks, acl: aclHash, keys: measured, run: hashValueLen,
			syntax: "key field", summary: "Returns the length of a field's value."},
		{name: "hkeys", arity: 2, flags: readOnly, acl: aclHash, keys: read, run: hashFields,
			syntax: "key", summary: "Lists the fields."},
		{name: "hvals", arity: 2, flags: readOnly, acl: aclHash, keys: read, run: hashValues,
			syntax: "key", summary: "Lists the values."},
		{name: "hincrby", arity: 4, flags: grows, acl: aclHash, keys: counted, run: hashIncrBy,
			syntax: "key field increment", summary: "Adds to the integer in a field."},
		{name: "hincrbyfloat", arity: 4, flags: grows, acl: aclHash, keys: counted, run: hashIncrByFloat,
			syntax: "key field increment", summary: "Adds to the floating-point number in a field."},
		{name: "hscan", arity: -3, flags: readOnly, acl: aclHash, keys: read, run: hashScan,
			syntax: "key cursor [MATCH pattern] [COUNT count] [NOVALUES]", summary: "Lists the fields and values, a few at a time."},
	}
}

func hashSet(c *call) error {
	added, err := c.setFields()
	if err != nil {
		return err
	}
	return c.replyInt(added)
}

func hashSetMany(c *call) error {
	if _, err := c.setFields(); err != nil {
		return err
	}
	return c.ok()
}

// setFields is a write even if every value stays the same, as in Redis and like SET.
func (c *call) setFields() (added int64, err error) {
	if len(c.args)%2 != 0 {
		return 0, errArity(c.cmd.name)
	}
	err = editCollection(c, func(hash *value.Hash) (effect, error) {
		for i := 2; i < len(c.args); i += 2 {
			if hash.Set(c.args[i], c.args[i+1]) {
				added++
			}
		}
		return c.args, nil
	})
	return added, err
}

func hashSetIfMissing(c *call) error {
	return editCollection(c, func(hash *value.Hash) (effect, error) {
		_, exists := hash.Get(c.args[2])
		if !exists {
			hash.Set(c.args[2], c.args[3])
		}
		return c.requestIf(!exists), c.replyFlag(!exists)
	})
}

func hashGet(c *call) error {
	hash, err := readCollection[value.Hash](c)
	if err != nil {
		return err
	}
	for _, field := range c.args[2:] {
		if text, exists := hash.Get(field); exists {
			c.out.Bulk(text)
		} else {
			c.out.Null()
		}
	}
	return nil
}

func hashGetMany(c *call) error {
	c.out.Array(len(c.args) - 2)
	return hashGet(c)
}

func hashExists(c *call) error {
	hash, err := readCollection[value.Hash](c)
	if err != nil {
		return err
	}
	_, exists := hash.Get(c.args[2])
	return c.replyFlag(exists)
}

func hashValueLen(c *call) error {
	hash, err := readCollection[value.Hash](c)
	if err != nil {
		return err
	}
	text, _ := hash.Get(c.args[2])
	return c.replyInt(int64(len(text)))
}

func hashGetAll(c *call) error {
	return c.listHash(c.out.Map, func(field, text []byte) {
		c.out.Bulk(field)
		c.out.Bulk(text)
	})
}

func hashFields(c *call) error {
	return c.listHash(c.out.Array, func(field, _ []byte) { c.out.Bulk(field) })
}

func hashValues(c *call) error {
	return c.listHash(c.out.Array, func(_, text []byte) { c.out.Bulk(text) })
}

func (c *call) listHash(start func(fields int), each func(field, text []byte)) error {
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
	delta, err := parseInt(c.args[3])
	if err != nil {
		return err
	}
	return editCollection(c, func(hash *value.Hash) (effect, error) {
		n, ok := numberInField(hash, c.args[2], number.ParseInt)
		if !ok {
			return nil, replyError("ERR hash value is not an integer")
		}
		sum, ok := addInts(n, delta)
		if !ok {
			return nil, errOverflow
		}
		var digits [20]byte
		hash.Set(c.args[2], strconv.AppendInt(digits[:0], sum, 10))
		return c.args, c.replyInt(sum)
	})
}

func hashIncrByFloat(c *call) error {
	delta, err := parseLongDouble(c.args[3])
	switch {
	case err != nil:
		return err
	case delta.IsInf():
		return replyError("ERR value is NaN or Infinity")
	}
	return editCollection(c, func(hash *value.Hash) (effect, error) {
		x, ok := numberInField(hash, c.args[2], number.ParseLongDouble)
		if !ok {
			return nil, replyError("ERR hash value is not a float")
		}
		sum, finite := x.Add(delta)
		if !finite {
			return nil, errNotFinite
		}
		text := sum.Append(nil)
		hash.Set(c.args[2], text)
		c.out.Bulk(text)
		return c.effectOnKey("HSET", c.args[2], text), nil
	})
}

func hashScan(c *call) error {
	return scanCollection(c, func(hash *value.Hash, cursor uint64, options scanOptions, found *bulkList) uint64 {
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
