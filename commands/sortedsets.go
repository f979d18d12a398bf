package commands

import (
	"math"
	"strconv"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
)

func sortedSetCommands() []command {
	row := func(name string, arity int, f engine.Flags, use string, run func(*call) error, syntax, summary string) command {
		return command{Name: name, Arity: arity, Flags: f, ACL: aclSortedSet, Keys: firstKey(use), Run: run, Syntax: syntax, Summary: summary}
	}
	const limit = " [LIMIT offset count]"
	return append([]command{
		row("zadd", -4, write|denyOOM|fast, "RW update", zAdd, "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]",
			"Adds members to a sorted set, or changes their scores."),
		row("zincrby", 4, write|denyOOM|fast, "RW access update", zIncrBy, "key increment member", "Adds to a member's score."),
		row("zrem", -3, write|fast, "RW delete", editEach((*value.SortedSet).Remove), "key member [member ...]",
			"Removes members from a sorted set."),
		row("zcard", 2, readOnly|fast, "RO", collectionLen[value.SortedSet], "key", "Counts the members of a sorted set."),
		row("zcount", 4, readOnly|fast, "RO access", countWith(byScore), "key min max", "Counts the members between two scores."),
		row("zlexcount", 4, readOnly|fast, "RO access", countWith(byLex), "key min max", "Counts the members between two names."),
		row("zscore", 3, readOnly|fast, "RO access", zScore, "key member", "Returns a member's score."),
		row("zmscore", -3, readOnly|fast, "RO access", zMScore, "key member [member ...]", "Returns several members' scores."),
		row("zrank", -3, readOnly|fast, "RO access", zRank, "key member [WITHSCORE]", "Counts the members below one."),
		row("zrevrank", -3, readOnly|fast, "RO access", zRevRank, "key member [WITHSCORE]", "Counts the members above one."),
		row("zrange", -4, readOnly, "RO access", rangeWith(rangeQuery{open: true}),
			"key start stop [BYSCORE | BYLEX] [REV]"+limit+" [WITHSCORES]", "Returns the members between two ranks, scores or names."),
		row("zrevrange", -4, readOnly, "RO access", rangeWith(rangeQuery{reverse: true}),
			"key start stop [WITHSCORES]", "Returns the members between two ranks, counted from the highest."),
		row("zrangebyscore", -4, readOnly, "RO access", rangeWith(rangeQuery{by: byScore}),
			"key min max [WITHSCORES]"+limit, "Returns the members between two scores, lowest first."),
		row("zrevrangebyscore", -4, readOnly, "RO access", rangeWith(rangeQuery{by: byScore, reverse: true}),
			"key max min [WITHSCORES]"+limit, "Returns the members between two scores, highest first."),
		row("zrangebylex", -4, readOnly, "RO access", rangeWith(rangeQuery{by: byLex}),
			"key min max"+limit, "Returns the members between two names, lowest first."),
		row("zrevrangebylex", -4, readOnly, "RO access", rangeWith(rangeQuery{by: byLex, reverse: true}),
			"key max min"+limit, "Returns the members between two names, highest first."),
		{Name: "zrangestore", Arity: -5, Flags: write | denyOOM, ACL: aclSortedSet, Keys: []keySpec{keyAt(1, "OW update"), keyAt(2, "RO access")}, Run: zRangeStore,
			Syntax: "destination source start stop [BYSCORE | BYLEX] [REV]" + limit, Summary: "Stores the result of ZRANGE, and counts its members."},
		row("zremrangebylex", 4, write|narrow, "RW delete", removeRangeWith(byLex), "key min max", "Removes the members between two names."),
		row("zremrangebyscore", 4, write|narrow, "RW delete", removeRangeWith(byScore), "key min max", "Removes the members between two scores."),
		row("zremrangebyrank", 4, write|narrow, "RW delete", removeRangeWith(byRank), "key start stop", "Removes the members between two ranks."),
		row("zpopmin", -2, write|fast, "RW access delete", zPopMin, "key [count]", "Takes the members with the lowest scores."),
		row("zpopmax", -2, write|fast, "RW access delete", zPopMax, "key [count]", "Takes the members with the highest scores."),
		row("zrandmember", -2, readOnly, "RO access", zRandom, "key [count [WITHSCORES]]",
			"Returns members chosen at random. With a negative count they may repeat."),
		row("zscan", -3, readOnly, "RO access", zScan, "key cursor [MATCH pattern] [COUNT count]",
			"Lists the members and their scores, a few at a time."),
	}, sortedSetAlgebraCommands()...)
}

type zAddOptions struct{ nx, xx, gt, lt, countChanged, incr bool }

// parse reads the options, and returns the scores and members after them.
func (o *zAddOptions) parse(args [][]byte) (pairs [][]byte, err error) {
	for ; len(args) > 0; args = args[1:] {
		isOption := o.take(args[0])
		if !isOption {
			break
		}
	}
	switch {
	case len(args) == 0 || len(args)%2 != 0:
		return nil, errSyntax
	case o.nx && o.xx:
		return nil, replyError("ERR XX and NX options at the same time are not compatible")
	case o.gt && o.lt, o.nx && (o.gt || o.lt):
		return nil, replyError("ERR GT, LT, and/or NX options at the same time are not compatible")
	case o.incr && len(args) > 2:
		return nil, replyError("ERR INCR option supports a single increment-element pair")
	}
	return args, nil
}

func (o *zAddOptions) take(word []byte) bool {
	switch {
	case is(word, "nx"):
		o.nx = true
	case is(word, "xx"):
		o.xx = true
	case is(word, "gt"):
		o.gt = true
	case is(word, "lt"):
		o.lt = true
	case is(word, "ch"):
		o.countChanged = true
	case is(word, "incr"):
		o.incr = true
	default:
		return false
	}
	return true
}

func (o *zAddOptions) allows(exists bool, old, score float64) bool {
	if !exists {
		return !o.xx
	}
	refused := o.nx || o.gt && score <= old || o.lt && score >= old
	return !refused
}

func zAdd(c *call) error    { return addScores(c, zAddOptions{}) }
func zIncrBy(c *call) error { return addScores(c, zAddOptions{incr: true}) }

func addScores(c *call, options zAddOptions) error {
	pairs, err := options.parse(c.Args[2:])
	if err != nil {
		return err
	}
	scores := make([]float64, 0, 8)
	for i := 0; i < len(pairs); i += 2 {
		score, ok := number.ParseFloat(pairs[i])
		if !ok {
			return errNotFloat
		}
		scores = append(scores, score)
	}
	eventName := "zadd"
	if options.incr {
		eventName = "zincr"
	}
	return editCollection(c, eventName, func(z *value.SortedSet) (effect, error) {
		if options.incr {
			return incrementScore(c, z, options, pairs[1], scores[0])
		}
		before, changed := z.Len(), 0
		for i, score := range scores {
			wasSet := z.SetIf(pairs[2*i+1], score, func(old float64, exists bool) bool {
				return options.allows(exists, old, score) && (!exists || score != old)
			})
			if wasSet {
				changed++
			}
		}
		if options.countChanged {
			return requestIf(c, changed > 0), c.ReplyInt(int64(changed))
		}
		return requestIf(c, changed > 0), c.ReplyInt(int64(z.Len() - before))
	})
}

func incrementScore(c *call, z *value.SortedSet, options zAddOptions, member []byte, score float64) (effect, error) {
	old, exists := z.Score(member)
	if exists {
		score += old
	}
	switch {
	case !options.allows(exists, old, score):
		c.Out.Null()
		return nil, nil
	case math.IsNaN(score):
		return nil, replyError("ERR resulting score is not a number (NaN)")
	}
	changed := !exists || score != old
	if changed {
		z.Set(member, score)
	}
	c.Out.Double(score)
	return requestIf(c, changed), nil
}

func zScore(c *call) error {
	z, err := readCollection[value.SortedSet](c)
	if err != nil {
		return err
	}
	for _, member := range c.Args[2:] {
		if score, found := z.Score(member); found {
			c.Out.Double(score)
		} else {
			c.Out.Null()
		}
	}
	return nil
}

func zMScore(c *call) error {
	c.Out.Array(len(c.Args) - 2)
	return zScore(c)
}

func zRank(c *call) error    { return replyRank(c, false) }
func zRevRank(c *call) error { return replyRank(c, true) }

func replyRank(c *call, reverse bool) error {
	withScore := len(c.Args) == 4
	switch {
	case len(c.Args) > 4:
		return errArity(c)
	case withScore && !is(c.Args[3], "withscore"):
		return errSyntax
	}
	z, err := readCollection[value.SortedSet](c)
	if err != nil {
		return err
	}
	rank, score, found := z.Rank(c.Args[2])
	if reverse {
		rank = z.Len() - 1 - rank
	}
	switch {
	case found && withScore:
		c.Out.Array(2)
		c.Out.Int(int64(rank))
		c.Out.Double(score)
	case found:
		c.Out.Int(int64(rank))
	case withScore:
		c.Out.NullArray()
	default:
		c.Out.Null()
	}
	return nil
}

func zPopMin(c *call) error { return popSorted(c, false) }
func zPopMax(c *call) error { return popSorted(c, true) }

func popSorted(c *call, highest bool) (err error) {
	count, hasCount := int64(1), len(c.Args) == 3
	if len(c.Args) > 3 {
		return errSyntax
	}
	if hasCount {
		if count, err = parseCount(c.Args[2]); err != nil {
			return err
		}
	}
	return editCollection(c, c.Cmd.Name, func(z *value.SortedSet) (effect, error) {
		ranks := rankSpan{0, z.Len()}.limit(0, count, highest)
		if err := c.AdmitRemoval(ranks.len()); err != nil {
			return nil, err
		}
		replyScored(c, z, ranks, highest, hasCount && c.Out.RESP3)
		z.RemoveRange(ranks.start, ranks.end)
		return requestIf(c, ranks.len() > 0), nil
	})
}

func zScan(c *call) error {
	return scanCollection(c, scansMembers, func(z *value.SortedSet, cursor uint64, options scanOptions, found *bulkList) uint64 {
		var digits [32]byte
		return z.Scan(cursor, options.count, func(member []byte, score float64) {
			if !matches(options.pattern, member) {
				return
			}
			found.add(member)
			if z.Packed() || math.IsInf(score, 0) {
				found.add(number.AppendFloat(digits[:0], score))
			} else {
				// Only here does Redis print 17 digits, not the fewest that do.
				found.add(strconv.AppendFloat(digits[:0], score, 'g', 17, 64))
			}
		})
	})
}
