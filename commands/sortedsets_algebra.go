package commands

import (
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
)

func sortedSetAlgebraCommands() []command {
	const keys, weighing = "numkeys key [key ...]", " [WEIGHTS weight [weight ...]] [AGGREGATE SUM | MIN | MAX | COUNT]"
	read := []keySpec{countedKeys(1, "RO access")}
	stored := []keySpec{keyAt(1, "OW update"), countedKeys(2, "RO access")}
	return []command{
		{Name: "zunion", Arity: -3, Flags: readOnly, ACL: aclSortedSet, Keys: read, Run: replySorted(sortedUnion, takesWeights),
			Syntax: keys + weighing + " [WITHSCORES]", Summary: "Lists the members that any of the sets or sorted sets has."},
		{Name: "zinter", Arity: -3, Flags: readOnly, ACL: aclSortedSet, Keys: read, Run: replySorted(sortedIntersection, takesWeights),
			Syntax: keys + weighing + " [WITHSCORES]", Summary: "Lists the members that all of the sets or sorted sets have."},
		{Name: "zdiff", Arity: -3, Flags: readOnly, ACL: aclSortedSet, Keys: read, Run: replySorted(sortedDifference, 0),
			Syntax: keys + " [WITHSCORES]", Summary: "Lists the members that only the first of the sets or sorted sets has."},
		{Name: "zunionstore", Arity: -4, Flags: write | denyOOM, ACL: aclSortedSet, Keys: stored, Run: storeSorted(sortedUnion, takesWeights),
			Syntax: "destination " + keys + weighing, Summary: "Stores the result of ZUNION, and counts its members."},
		{Name: "zinterstore", Arity: -4, Flags: write | denyOOM, ACL: aclSortedSet, Keys: stored, Run: storeSorted(sortedIntersection, takesWeights),
			Syntax: "destination " + keys + weighing, Summary: "Stores the result of ZINTER, and counts its members."},
		{Name: "zdiffstore", Arity: -4, Flags: write | denyOOM, ACL: aclSortedSet, Keys: stored, Run: storeSorted(sortedDifference, 0),
			Syntax: "destination " + keys, Summary: "Stores the result of ZDIFF, and counts its members."},
		{Name: "zintercard", Arity: -3, Flags: readOnly, ACL: aclSortedSet, Keys: read, Run: zInterCard,
			Syntax: keys + " [LIMIT limit]", Summary: "Counts the members that all of the sets or sorted sets have."},
	}
}

// algebraOptions says which options a command has.
type algebraOptions int

const (
	takesWeights algebraOptions = 1 << iota // and AGGREGATE
	takesWithScores
	takesLimit
)

// An algebraQuery is the inputs and options of ZUNION and its like.
type algebraQuery struct {
	operands   []value.Operand
	weights    []float64 // nil if all are 1
	aggregate  value.Aggregate
	withScores bool
	limit      int64
}

func sortedUnion(q *algebraQuery) *value.SortedSet {
	return value.SortedUnion(q.weighted(), q.aggregate)
}

func sortedIntersection(q *algebraQuery) *value.SortedSet {
	return value.SortedIntersection(q.weighted(), q.aggregate)
}

func sortedDifference(q *algebraQuery) *value.SortedSet { return value.SortedDifference(q.operands) }

func (q *algebraQuery) weighted() []value.Weighted {
	weighted := make([]value.Weighted, len(q.operands))
	for i, operand := range q.operands {
		weighted[i] = value.Weighted{Operand: operand, Weight: 1}
		if q.weights != nil {
			weighted[i].Weight = q.weights[i]
		}
	}
	return weighted
}

// readAlgebraQuery starts at the number of keys. As in Redis, a key's type is checked before the options.
func readAlgebraQuery(c *call, countAt int, options algebraOptions) (*algebraQuery, error) {
	count, err := parseInt(c.Args[countAt])
	first := countAt + 1
	switch {
	case err != nil:
		return nil, err
	case count < 1:
		return nil, errorf("ERR at least 1 input key is needed for '%s' command", c.Cmd.Name)
	case count > int64(len(c.Args)-first):
		return nil, errSyntax
	}
	q := &algebraQuery{operands: make([]value.Operand, count)}
	for i := range q.operands {
		if q.operands[i], err = readOperand(c, first+i); err != nil {
			return nil, err
		}
	}
	return q, q.parse(c.Args[first+len(q.operands):], options)
}

func readOperand(c *call, index int) (value.Operand, error) {
	v := c.Tx.Get(c.Key(index))
	switch object := v.Object.(type) {
	case *value.SortedSet:
		return object, nil
	case *value.Set:
		return object.Scored(), nil
	}
	if v.Exists {
		return nil, errWrongType
	}
	return new(value.SortedSet), nil
}

func (q *algebraQuery) parse(args [][]byte, options algebraOptions) (err error) {
	for len(args) > 0 && err == nil {
		word, rest, used := args[0], args[1:], 1
		switch {
		case options&takesWeights != 0 && is(word, "weights") && len(rest) >= len(q.operands):
			used = len(q.operands)
			q.weights, err = parseWeights(rest[:used])
		case options&takesWeights != 0 && is(word, "aggregate") && len(rest) > 0:
			q.aggregate, err = parseAggregate(rest[0])
		case options&takesLimit != 0 && is(word, "limit") && len(rest) > 0:
			q.limit, err = parseLimit("LIMIT", rest[0])
		case options&takesWithScores != 0 && is(word, "withscores"):
			q.withScores, used = true, 0
		default:
			return errSyntax
		}
		args = rest[used:]
	}
	return err
}

func parseWeights(args [][]byte) ([]float64, error) {
	weights := make([]float64, len(args))
	for i, arg := range args {
		weight, ok := number.ParseFloat(arg)
		if !ok {
			return nil, replyError("ERR weight value is not a float")
		}
		weights[i] = weight
	}
	return weights, nil
}

func parseAggregate(word []byte) (value.Aggregate, error) {
	switch {
	case is(word, "sum"):
		return value.Sum, nil
	case is(word, "min"):
		return value.Min, nil
	case is(word, "max"):
		return value.Max, nil
	case is(word, "count"):
		return value.Count, nil
	}
	return 0, errSyntax
}

func replySorted(compute func(*algebraQuery) *value.SortedSet, options algebraOptions) func(*call) error {
	return func(c *call) error {
		q, err := readAlgebraQuery(c, 1, options|takesWithScores)
		if err != nil {
			return err
		}
		z := compute(q)
		replyRanks(c, z, rankSpan{0, z.Len()}, false, q.withScores)
		return nil
	}
}

func storeSorted(compute func(*algebraQuery) *value.SortedSet, options algebraOptions) func(*call) error {
	return func(c *call) error {
		q, err := readAlgebraQuery(c, 2, options)
		if err != nil {
			return err
		}
		z := compute(q)
		z.Pack()
		if q.aggregate != value.Count {
			return storeResult(c, z, c.Args)
		}
		// A replica that is Valkey, or a Redis before 8.8, has no COUNT.
		err = storeResult(c, z, effectOnKey(c, "DEL"))
		emitMembers(c, z)
		return err
	}
}

// emitMembers adds a sorted set's members to the first key, a few in each command.
func emitMembers(c *call, z *value.SortedSet) {
	const perCommand = 1024
	for start := 0; start < z.Len(); start += perCommand {
		added := effectOnKey(c, "ZADD")
		for member, score := range z.Range(start, min(start+perCommand, z.Len()), false) {
			added = append(added, number.AppendFloat(nil, score), member)
		}
		c.Tx.Emit(added...)
	}
}

func zInterCard(c *call) error {
	q, err := readAlgebraQuery(c, 1, takesLimit)
	if err != nil {
		return err
	}
	return replyCommonCount(c, q.operands, q.limit)
}
