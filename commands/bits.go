package commands

import (
	"math"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/util/bitmap"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/keyspace"
)

func bitCommands() []command {
	return []command{
		{name: "setbit", arity: 4, flags: write | denyOOM, acl: aclBitmap, keys: firstKey("RW access update"), run: setBit,
			syntax: "key offset value", summary: "Sets or clears one bit of a string, and returns what it was."},
		{name: "getbit", arity: 3, flags: readOnly | fast, acl: aclBitmap, keys: firstKey("RO access"), run: getBit,
			syntax: "key offset", summary: "Returns one bit of a string."},
		{name: "bitcount", arity: -2, flags: readOnly, acl: aclBitmap, keys: firstKey("RO access"), run: bitCount,
			syntax: "key [start end [BYTE | BIT]]", summary: "Counts the set bits of a string."},
		{name: "bitpos", arity: -3, flags: readOnly, acl: aclBitmap, keys: firstKey("RO access"), run: bitPos,
			syntax: "key bit [start [end [BYTE | BIT]]]", summary: "Finds the first set or clear bit of a string."},
		{name: "bitop", arity: -4, flags: write | denyOOM, acl: aclBitmap, run: bitOp,
			keys:    []keySpec{keyAt(2, "OW update"), keysFrom(3, 1, "RO access")},
			syntax:  "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destkey key [key ...]",
			summary: "Combines strings bit by bit, and stores the result."},
		{name: "bitfield", arity: -2, flags: write | denyOOM, acl: aclBitmap, run: bitField,
			keys: firstKey("RW access update variable_flags"),
			syntax: "key [<GET encoding offset | SET encoding offset value | INCRBY encoding offset increment | " +
				"OVERFLOW <WRAP | SAT | FAIL>> ...]",
			summary: "Reads, sets and adds to integers of any width within a string."},
		{name: "bitfield_ro", arity: -2, flags: readOnly | fast, acl: aclBitmap, keys: firstKey("RO access"), run: bitField,
			syntax: "key [GET encoding offset ...]", summary: "Reads integers of any width within a string."},
	}
}

// parseBitOffset reads an offset counted in steps of so many bits.
func parseBitOffset(arg []byte, step int64) (int64, error) {
	n, ok := number.ParseInt(arg)
	if !ok || n < 0 || n > (maxStringLength*8-1)/step {
		return 0, replyError("ERR bit offset is not an integer or out of range")
	}
	return n * step, nil
}

func setBit(c *call) error {
	offset, err := parseBitOffset(c.args[2], 1)
	if err != nil {
		return err
	}
	bit := is(c.args[3], "1")
	if !bit && !is(c.args[3], "0") {
		return replyError("ERR bit is not an integer or out of range")
	}
	key := c.key(1)
	v, err := c.getString(key)
	if err != nil {
		return err
	}
	old, length := bitmap.Get(v.Text, offset), int(offset/8)+1
	if old != bit || length > len(v.Text) {
		bitmap.Set(c.tx.EditString(key, length), offset, bit)
		c.emitRequest()
	}
	return c.replyFlag(old)
}

func getBit(c *call) error {
	offset, err := parseBitOffset(c.args[2], 1)
	if err != nil {
		return err
	}
	v, err := c.getString(c.key(1))
	if err != nil {
		return err
	}
	return c.replyFlag(bitmap.Get(v.Text, offset))
}

// A bitRange is the range of BITCOUNT or BITPOS.
type bitRange struct {
	stringRange
	inBits bool
}

func wholeString() bitRange { return bitRange{stringRange: stringRange{0, math.MaxInt64}} }

func (r *bitRange) parseUnit(word []byte) error {
	r.inBits = is(word, "bit")
	if !r.inBits && !is(word, "byte") {
		return errSyntax
	}
	return nil
}

// bitsOf returns the range's first and last bit in text; first > last if there are none.
func (r bitRange) bitsOf(text []byte) (first, last int64) {
	if r.inBits {
		return r.clamp(int64(len(text)) * 8)
	}
	first, last = r.clamp(int64(len(text)))
	return min(first, last+1) * 8, last*8 + 7
}

func parseCountRange(args [][]byte) (r bitRange, err error) {
	switch {
	case len(args) == 0:
		return wholeString(), nil
	case len(args) == 1 || len(args) > 3:
		return r, errSyntax
	}
	if r.stringRange, err = parseStringRange(args[0], args[1]); err == nil && len(args) == 3 {
		err = r.parseUnit(args[2])
	}
	return r, err
}

func bitCount(c *call) error {
	r, err := parseCountRange(c.args[2:])
	if err != nil {
		return err
	}
	v, err := c.getString(c.key(1))
	switch {
	case err != nil:
		return err
	case r.backwards():
		return c.replyInt(0)
	}
	first, last := r.bitsOf(v.Text)
	return c.replyInt(bitmap.Count(v.Text, first, last))
}

// parseSearchRange checks the unit before the end, as Redis does.
func parseSearchRange(args [][]byte) (r bitRange, err error) {
	r = wholeString()
	if len(args) > 3 {
		return r, errSyntax
	}
	if len(args) > 0 {
		r.start, err = parseInt(args[0])
	}
	if err == nil && len(args) > 2 {
		err = r.parseUnit(args[2])
	}
	if err == nil && len(args) > 1 {
		r.end, err = parseInt(args[1])
	}
	return r, err
}

func bitPos(c *call) error {
	bit, err := parseInt(c.args[2])
	switch {
	case err != nil:
		return err
	case bit != 0 && bit != 1:
		return replyError("ERR The bit argument must be 1 or 0.")
	}
	r, err := parseSearchRange(c.args[3:])
	if err != nil {
		return err
	}
	v, err := c.getString(c.key(1))
	switch {
	case err != nil:
		return err
	case !v.Exists && bit == 0:
		return c.replyInt(0)
	}
	first, last := r.bitsOf(v.Text)
	found := bitmap.Find(v.Text, bit == 1, first, last)
	if hasEnd := len(c.args) > 4; found < 0 && bit == 0 && !hasEnd && first <= last {
		found = last + 1 // with no end given, zeros follow the string
	}
	return c.replyInt(found)
}

func parseBitOp(word []byte, sources int) (bitmap.Op, error) {
	names := []string{
		bitmap.And: "and", bitmap.Or: "or", bitmap.Xor: "xor", bitmap.Not: "not",
		bitmap.Diff: "diff", bitmap.Diff1: "diff1", bitmap.AndOr: "andor", bitmap.One: "one",
	}
	index := slices.IndexFunc(names, func(name string) bool { return is(word, name) })
	op := bitmap.Op(index)
	switch {
	case index < 0:
		return 0, errSyntax
	case op == bitmap.Not && sources != 1:
		return 0, replyError("ERR BITOP NOT must be called with a single source key.")
	case (op == bitmap.Diff || op == bitmap.Diff1 || op == bitmap.AndOr) && sources < 2:
		return 0, errorf("ERR BITOP %s must be called with at least two source keys.", strings.ToUpper(names[op]))
	}
	return op, nil
}

func bitOp(c *call) error {
	const firstSource = 3
	count := len(c.args) - firstSource
	op, err := parseBitOp(c.args[1], count)
	if err != nil {
		return err
	}
	for i := range count {
		if _, err := c.getString(c.key(firstSource + i)); err != nil {
			return err
		}
	}
	result := bitmap.Combine(op, count, func(i int) []byte { return c.tx.Get(c.key(firstSource + i)).Text })
	if len(result) == 0 {
		c.tx.Delete(c.key(2))
	} else {
		c.tx.SetString(c.key(2), result, keyspace.NoExpiry)
	}
	return c.replyInt(int64(len(result)))
}
