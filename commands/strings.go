package commands

import (
	"slices"

	"github.com/cellserver/cellserver/keyspace"
)

const (
	maxStringLength = 512 << 20

	errStringTooLong replyError = "ERR string exceeds maximum allowed size (proto-max-bulk-len)"
)

func stringCommands() []command {
	return slices.Concat(stringWriteCommands(), counterCommands(), []command{
		{name: "get", arity: 2, flags: readOnly | fast, acl: aclString, keys: firstKey("RO access"), run: get,
			syntax: "key", summary: "Returns a string."},
		{name: "getdel", arity: 2, flags: write | fast, acl: aclString, keys: firstKey("RW access delete"), run: getDel,
			syntax: "key", summary: "Returns a string and deletes it."},
		{name: "getex", arity: -2, flags: write | fast, acl: aclString, keys: firstKey("RW access update"), run: getEx,
			syntax: "key [" + expirySyntax + " | PERSIST]", summary: "Returns a string and changes its expiry."},
		{name: "mget", arity: -2, flags: readOnly | fast, acl: aclString, keys: []keySpec{keysFrom(1, 1, "RO access")}, run: mget,
			syntax: "key [key ...]", summary: "Returns several strings."},
		{name: "strlen", arity: 2, flags: readOnly | fast, acl: aclString, keys: firstKey("RO"), run: strLen,
			syntax: "key", summary: "Tells a string's length in bytes."},
		{name: "getrange", arity: 4, flags: readOnly, acl: aclString, keys: firstKey("RO access"), run: getRange,
			syntax: "key start end", summary: "Returns part of a string."},
		{name: "substr", arity: 4, flags: readOnly, acl: aclString, keys: firstKey("RO access"), run: getRange,
			syntax: "key start end", summary: "Is an older name for GETRANGE."},
		{name: "append", arity: 3, flags: write | denyOOM | fast, acl: aclString, keys: firstKey("RW insert"), run: appendString,
			syntax: "key value", summary: "Adds to the end of a string."},
		{name: "setrange", arity: 4, flags: write | denyOOM, acl: aclString, keys: firstKey("RW update"), run: setRange,
			syntax: "key offset value", summary: "Overwrites part of a string, padding it with zeros if need be."},
	}, compareCommands())
}

// replyString answers with a string, or with null if v is anything else.
func (c *call) replyString(v keyspace.Value) {
	if v.Exists && v.Object == nil {
		c.out.Bulk(v.Text)
	} else {
		c.out.Null()
	}
}

func get(c *call) error {
	v, err := c.getString(c.key(1))
	c.replyString(v)
	return err
}

func getDel(c *call) error {
	if err := get(c); err != nil {
		return err
	}
	c.tx.Delete(c.key(1))
	return nil
}

func getEx(c *call) error {
	var option expiryOption
	for args := c.args[2:]; len(args) > 0; {
		used := option.parse(args, "persist")
		if used == 0 {
			return errSyntax
		}
		args = args[used:]
	}
	key := c.key(1)
	v, err := c.getString(key)
	c.replyString(v)
	if !v.Exists {
		return err
	}
	expiry, err := c.resolveExpiry(option)
	switch {
	case err != nil:
		return err
	case option.timed:
		c.tx.Expire(key, expiry)
	case option.flagged && v.Expiry != keyspace.NoExpiry:
		c.tx.Persist(key)
	}
	return nil
}

func mget(c *call) error {
	c.out.Array(len(c.args) - 1)
	for i := 1; i < len(c.args); i++ {
		c.replyString(c.tx.Get(c.key(i)))
	}
	return nil
}

func strLen(c *call) error {
	v, err := c.getString(c.key(1))
	c.out.Int(int64(len(v.Text)))
	return err
}

// A stringRange is inclusive. Negative indexes count from the end.
type stringRange struct{ start, end int64 }

func parseStringRange(start, end []byte) (r stringRange, err error) {
	if r.start, err = parseInt(start); err == nil {
		r.end, err = parseInt(end)
	}
	return r, err
}

// clamp returns the range's indexes in a string of that length; first > last if
// there are none. As in Redis, an index before the string means its first element.
func (r stringRange) clamp(length int64) (first, last int64) {
	resolve := func(index int64) int64 {
		if index < 0 {
			return max(index+length, 0)
		}
		return index
	}
	return resolve(r.start), min(resolve(r.end), length-1)
}

// backwards ranges are empty for GETRANGE and BITCOUNT, even if clamp finds an element.
func (r stringRange) backwards() bool { return r.start < 0 && r.start > r.end }

func getRange(c *call) error {
	r, err := parseStringRange(c.args[2], c.args[3])
	if err != nil {
		return err
	}
	v, err := c.getString(c.key(1))
	if first, last := r.clamp(int64(len(v.Text))); first <= last && !r.backwards() {
		c.out.Bulk(v.Text[first : last+1])
	} else {
		c.out.Bulk(nil)
	}
	return err
}

func appendString(c *call) error {
	v, err := c.getString(c.key(1))
	if err != nil {
		return err
	}
	return c.overwrite(int64(len(v.Text)), c.args[2])
}

func setRange(c *call) error {
	offset, err := parseInt(c.args[2])
	switch {
	case err != nil:
		return err
	case offset < 0:
		return replyError("ERR offset is out of range")
	case len(c.args[3]) == 0:
		return strLen(c)
	}
	if _, err := c.getString(c.key(1)); err != nil {
		return err
	}
	return c.overwrite(offset, c.args[3])
}

// overwrite puts part into the first key's string, and answers with the new length.
func (c *call) overwrite(offset int64, part []byte) error {
	if offset > int64(maxStringLength-len(part)) {
		return errStringTooLong
	}
	text := c.tx.EditString(c.key(1), int(offset)+len(part))
	copy(text[offset:], part)
	c.emitRequest()
	return c.replyInt(int64(len(text)))
}
