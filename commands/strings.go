package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/keyspace"
)

const (
	maxStringLength = 512 << 20

	errStringTooLong replyError = "ERR string exceeds maximum allowed size (proto-max-bulk-len)"
)

func stringCommands() []command {
	return slices.Concat(stringWriteCommands(), counterCommands(), []command{
		{Name: "get", Arity: 2, Flags: readOnly | fast, ACL: aclString, Keys: firstKey("RO access"), Run: get,
			Syntax: "key", Summary: "Returns a string."},
		{Name: "getdel", Arity: 2, Flags: write | fast, ACL: aclString, Keys: firstKey("RW access delete"), Run: getDel,
			Syntax: "key", Summary: "Returns a string and deletes it."},
		{Name: "getex", Arity: -2, Flags: write | fast, ACL: aclString, Keys: firstKey("RW access update"), Run: getEx,
			Syntax: "key [" + expirySyntax + " | PERSIST]", Summary: "Returns a string and changes its expiry."},
		{Name: "mget", Arity: -2, Flags: readOnly | fast, ACL: aclString, Keys: []keySpec{keysFrom(1, 1, "RO access")}, Run: mget,
			Syntax: "key [key ...]", Summary: "Returns several strings."},
		{Name: "strlen", Arity: 2, Flags: readOnly | fast, ACL: aclString, Keys: firstKey("RO"), Run: strLen,
			Syntax: "key", Summary: "Tells a string's length in bytes."},
		{Name: "getrange", Arity: 4, Flags: readOnly, ACL: aclString, Keys: firstKey("RO access"), Run: getRange,
			Syntax: "key start end", Summary: "Returns part of a string."},
		{Name: "substr", Arity: 4, Flags: readOnly, ACL: aclString, Keys: firstKey("RO access"), Run: getRange,
			Syntax: "key start end", Summary: "Is an older name for GETRANGE."},
		{Name: "append", Arity: 3, Flags: write | denyOOM | fast, ACL: aclString, Keys: firstKey("RW insert"), Run: appendString,
			Syntax: "key value", Summary: "Adds to the end of a string."},
		{Name: "setrange", Arity: 4, Flags: write | denyOOM | narrow, ACL: aclString, Keys: firstKey("RW update"), Run: setRange,
			Syntax: "key offset value", Summary: "Overwrites part of a string, padding it with zeros if need be."},
	}, compareCommands(), lcsCommands())
}

// replyString answers with a string, or with null if v is anything else.
func replyString(c *call, v keyspace.Value) {
	if v.Exists && v.Object == nil {
		c.Out.Bulk(v.Text)
	} else {
		c.Out.Null()
	}
}

func get(c *call) error {
	v, err := getString(c, c.Key(1))
	replyString(c, v)
	return err
}

func getDel(c *call) error {
	c.AnnounceIfMissing(c.Key(1))
	if err := get(c); err != nil {
		return err
	}
	deleteKey(c, c.Key(1))
	return nil
}

func getEx(c *call) error {
	var option expiryOption
	for args := c.Args[2:]; len(args) > 0; {
		used := option.parse(args, "persist")
		if used == 0 {
			return errSyntax
		}
		args = args[used:]
	}
	key := c.Key(1)
	c.AnnounceIfMissing(key)
	v, err := getString(c, key)
	replyString(c, v)
	if !v.Exists {
		return err
	}
	expiry, err := resolveExpiry(c, option)
	switch {
	case err != nil:
		return err
	case option.timed:
		expireKey(c, key, expiry)
	case option.flagged && v.Expiry != keyspace.NoExpiry:
		persistKey(c, key)
	}
	return nil
}

func mget(c *call) error {
	c.Out.Array(len(c.Args) - 1)
	measured := false
	for i := 1; i < len(c.Args); i++ {
		// A few keys can make a huge reply, which is better refused before it is copied.
		if len(c.Out.Buf) > reply.Free && !measured {
			measured = true
			c.Out.Expect(func() int { return totalLength(c, i) })
		}
		replyString(c, c.Tx.Get(c.Key(i)))
	}
	return nil
}

// totalLength adds up the strings of the keys from an argument on, without counting as a use of them.
func totalLength(c *call, first int) (total int) {
	hits, misses := c.Tx.Hits, c.Tx.Misses
	for i := first; i < len(c.Args); i++ {
		total += len(c.Tx.Inspect(c.Key(i)).Text)
	}
	c.Tx.Hits, c.Tx.Misses = hits, misses
	return total
}

func strLen(c *call) error {
	v, err := getString(c, c.Key(1))
	c.Out.Int(int64(len(v.Text)))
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
	r, err := parseStringRange(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	v, err := getString(c, c.Key(1))
	if first, last := r.clamp(int64(len(v.Text))); first <= last && !r.backwards() {
		c.Out.Bulk(v.Text[first : last+1])
	} else {
		c.Out.Bulk(nil)
	}
	return err
}

func appendString(c *call) error {
	v, err := getGrowing(c, func(length int) int { return length + len(c.Args[2]) })
	if err != nil {
		return err
	}
	return overwrite(c, int64(len(v.Text)), c.Args[2])
}

func setRange(c *call) error {
	offset, err := parseInt(c.Args[2])
	switch {
	case err != nil:
		return err
	case offset < 0:
		return replyError("ERR offset is out of range")
	case len(c.Args[3]) == 0:
		return strLen(c)
	}
	if _, err := getGrowing(c, func(int) int { return int(min(offset, maxStringLength)) + len(c.Args[3]) }); err != nil {
		return err
	}
	return overwrite(c, offset, c.Args[3])
}

// getGrowing is getString of the first key, for a command that lengthens it to what grown returns.
// A long string that has to move is copied first, in steps that hold up nobody.
func getGrowing(c *call, grown func(length int) int) (keyspace.Value, error) {
	v, err := getString(c, c.Key(1))
	length := len(v.Text)
	if length < longCopy || c.Nested() || grown(length) <= cap(v.Text) || grown(length) > maxStringLength {
		return v, err
	}
	if err := c.Unlocked(func() { c.Tx.PrepareCopy(c.Key(1), v.Text, grown(length)) }); err != nil {
		return keyspace.Value{}, err
	}
	return getString(c, c.Key(1))
}

// overwrite puts part into the first key's string, and answers with the new length.
func overwrite(c *call, offset int64, part []byte) error {
	if offset > int64(maxStringLength-len(part)) {
		return errStringTooLong
	}
	end := int(offset) + len(part)
	text := c.Tx.EditParts(c.Key(1), end, [2]int{int(offset), end})
	copy(text[offset:], part)
	c.EmitRequest()
	c.Tx.Notify(event.String, c.Cmd.Name, c.Key(1))
	return c.ReplyInt(int64(len(text)))
}
