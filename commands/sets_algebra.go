package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/reply"
	"github.com/cellserver/cellserver/internal/value"
)

func setAlgebraCommands() []command {
	const keys = "key [key ...]"
	read := []keySpec{keysFrom(1, 1, "RO access")}
	stored := []keySpec{keyAt(1, "OW update"), keysFrom(2, 1, "RO access")}
	return []command{
		{Name: "sunion", Arity: -2, Flags: readOnly, ACL: aclSet, Keys: read, Run: replySetOf(value.Union),
			Syntax: keys, Summary: "Lists the members that any of the sets has."},
		{Name: "sinter", Arity: -2, Flags: readOnly, ACL: aclSet, Keys: read, Run: setInter,
			Syntax: keys, Summary: "Lists the members that all of the sets have."},
		{Name: "sdiff", Arity: -2, Flags: readOnly, ACL: aclSet, Keys: read, Run: replySetOf(value.Difference),
			Syntax: keys, Summary: "Lists the members that only the first of the sets has."},
		{Name: "sunionstore", Arity: -3, Flags: write | denyOOM, ACL: aclSet, Keys: stored, Run: storeSetOf(value.Union),
			Syntax: "destination " + keys, Summary: "Stores the result of SUNION, and counts its members."},
		{Name: "sinterstore", Arity: -3, Flags: write | denyOOM, ACL: aclSet, Keys: stored, Run: storeSetOf(value.Intersection),
			Syntax: "destination " + keys, Summary: "Stores the result of SINTER, and counts its members."},
		{Name: "sdiffstore", Arity: -3, Flags: write | denyOOM, ACL: aclSet, Keys: stored, Run: storeSetOf(value.Difference),
			Syntax: "destination " + keys, Summary: "Stores the result of SDIFF, and counts its members."},
		{Name: "sintercard", Arity: -3, Flags: readOnly, ACL: aclSet, Keys: []keySpec{countedKeys(1, "RO access")}, Run: setInterCard,
			Syntax: "numkeys " + keys + " [LIMIT limit]", Summary: "Counts the members that all of the sets have."},
	}
}

// readSets reads the keys from first up to, but not including, end.
func readSets(c *call, first, end int) ([]value.Operand, error) {
	operands := make([]value.Operand, end-first)
	for i := range operands {
		set, err := readCollectionAt[value.Set](c, c.Key(first+i))
		if err != nil {
			return nil, err
		}
		operands[i] = set.Scored()
	}
	return operands, nil
}

func replySetOf(compute func([]value.Operand) *value.Set) func(*call) error {
	return func(c *call) error {
		operands, err := readSets(c, 1, len(c.Args))
		if err != nil {
			return err
		}
		return replyMembers(c, compute(operands))
	}
}

func storeSetOf(compute func([]value.Operand) *value.Set) func(*call) error {
	return func(c *call) error {
		operands, err := readSets(c, 2, len(c.Args))
		if err != nil {
			return err
		}
		return storeResult(c, compute(operands), c.Args)
	}
}

// setInter builds no set, so even integers come in the order of the smallest input.
func setInter(c *call) error {
	operands, err := readSets(c, 1, len(c.Args))
	if err != nil {
		return err
	}
	found := newBulkList(c)
	for member := range value.Common(operands) {
		found.add(member)
	}
	c.Out.Insert(found.start, func(head *reply.Writer) { head.Set(found.count) })
	return nil
}

func setInterCard(c *call) error {
	const first = 2
	count, err := parseInt(c.Args[1])
	switch {
	case err != nil || count < 1:
		return replyError("ERR numkeys should be greater than 0")
	case count > int64(len(c.Args)-first):
		return replyError("ERR Number of keys can't be greater than number of args")
	}
	end := first + int(count)
	var limit int64
	for option := range slices.Chunk(c.Args[end:], 2) {
		if len(option) < 2 || !is(option[0], "limit") {
			return errSyntax
		}
		if limit, err = parseLimit("LIMIT", option[1]); err != nil {
			return err
		}
	}
	operands, err := readSets(c, first, end)
	if err != nil {
		return err
	}
	return replyCommonCount(c, operands, limit)
}

// replyCommonCount stops counting at limit, unless that is 0.
func replyCommonCount(c *call, operands []value.Operand, limit int64) error {
	var count int64
	for range value.Common(operands) {
		count++
		if count == limit {
			break
		}
	}
	return c.ReplyInt(count)
}
