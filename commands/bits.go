package commands

import (
	"math"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/util/bitmap"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/keyspace"
)

func bitCommands() []command {
	return []command{
		{Name: "setbit", Arity: 4, Flags: write | denyOOM | narrow, ACL: aclBitmap, Keys: firstKey("RW access update"), Run: setBit,
			Syntax: "key offset value", Summary: "Sets or clears one bit of a string, and returns what it was."},
		{Name: "getbit", Arity: 3, Flags: readOnly | fast, ACL: aclBitmap, Keys: firstKey("RO access"), Run: getBit,
			Syntax: "key offset", Summary: "Returns one bit of a string."},
		{Name: "bitcount", Arity: -2, Flags: readOnly, ACL: aclBitmap, Keys: firstKey("RO access"), Run: bitCount,
			Syntax: "key [start end [BYTE | BIT]]", Summary: "Counts the set bits of a string."},
		{Name: "bitpos", Arity: -3, Flags: readOnly, ACL: aclBitmap, Keys: firstKey("RO access"), Run: bitPos,
			Syntax: "key bit [start [end [BYTE | BIT]]]", Summary: "Finds the first set or clear bit of a string."},
		{Name: "bitop", Arity: -4, Flags: write | denyOOM, ACL: aclBitmap, Run: bitOp,
			Keys:    []keySpec{keyAt(2, "OW update"), keysFrom(3, 1, "RO access")},
			Syntax:  "<AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE> destkey key [key ...]",
			Summary: "Combines strings bit by bit, and stores the result."},
		{Name: "bitfield", Arity: -2, Flags: write | denyOOM | narrow, ACL: aclBitmap, Run: bitField,
			Keys: []keySpec{{First: 1, Step: 1, Use: "RW access update variable_flags", AccessFor: bitFieldAccess}},
			Syntax: "key [<GET encoding offset | SET encoding offset value | INCRBY encoding offset increment | " +
				"OVERFLOW <WRAP | SAT | FAIL>> ...]",
			Summary: "Reads, sets and adds to integers of any width within a string."},
		{Name: "bitfield_ro", Arity: -2, Flags: readOnly | fast, ACL: aclBitmap, Keys: firstKey("RO access"), Run: bitField,
			Syntax: "key [GET encoding offset ...]", Summary: "Reads integers of any width within a string."},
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
	offset, err := parseBitOffset(c.Args[2], 1)
	if err != nil {
		return err
	}
	bit := is(c.Args[3], "1")
	if !bit && !is(c.Args[3], "0") {
		return replyError("ERR bit is not an integer or out of range")
	}
	key, length := c.Key(1), int(offset/8)+1
	v, err := getGrowing(c, func(int) int { return length })
	if err != nil {
		return err
	}
	old := bitmap.Get(v.Text, offset)
	if old != bit || length > len(v.Text) {
		bitmap.Set(c.Tx.EditParts(key, length, [2]int{length - 1, length}), offset, bit)
		c.EmitRequest()
		c.Tx.Notify(event.String, "setbit", key)
	}
	return c.ReplyFlag(old)
}

func getBit(c *call) error {
	offset, err := parseBitOffset(c.Args[2], 1)
	if err != nil {
		return err
	}
	v, err := getString(c, c.Key(1))
	if err != nil {
		return err
	}
	return c.ReplyFlag(bitmap.Get(v.Text, offset))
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
	r, err := parseCountRange(c.Args[2:])
	if err != nil {
		return err
	}
	v, err := getString(c, c.Key(1))
	switch {
	case err != nil:
		return err
	case r.backwards():
		return c.ReplyInt(0)
	}
	first, last := r.bitsOf(v.Text)
	return c.ReplyInt(bitmap.Count(v.Text, first, last))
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
	bit, err := parseInt(c.Args[2])
	switch {
	case err != nil:
		return err
	case bit != 0 && bit != 1:
		return replyError("ERR The bit argument must be 1 or 0.")
	}
	r, err := parseSearchRange(c.Args[3:])
	if err != nil {
		return err
	}
	v, err := getString(c, c.Key(1))
	switch {
	case err != nil:
		return err
	case !v.Exists && bit == 0:
		return c.ReplyInt(0)
	}
	first, last := r.bitsOf(v.Text)
	found := bitmap.Find(v.Text, bit == 1, first, last)
	if hasEnd := len(c.Args) > 4; found < 0 && bit == 0 && !hasEnd && first <= last {
		found = last + 1 // with no end given, zeros follow the string
	}
	return c.ReplyInt(found)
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
	count := len(c.Args) - firstSource
	op, err := parseBitOp(c.Args[1], count)
	if err != nil {
		return err
	}
	for i := range count {
		if _, err := getString(c, c.Key(firstSource+i)); err != nil {
			return err
		}
	}
	result := bitmap.Combine(op, count, func(i int) []byte { return c.Tx.Get(c.Key(firstSource + i)).Text })
	if len(result) == 0 {
		deleteKey(c, c.Key(2))
	} else {
		setString(c, c.Key(2), result, keyspace.NoExpiry)
	}
	return c.ReplyInt(int64(len(result)))
}
