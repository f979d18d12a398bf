package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

// readRange finds a range in a key's sorted set.
func readRange(c *call, key keyspace.Key, by rangeKind, low, high []byte) (*value.SortedSet, rankSpan, error) {
	r, err := parseMemberRange(by, low, high)
	if err != nil {
		return nil, rankSpan{}, err
	}
	z, err := readCollectionAt[value.SortedSet](c, key)
	return z, r.ranksIn(z), err
}

func countWith(by rangeKind) func(*call) error {
	return func(c *call) error {
		_, ranks, err := readRange(c, c.Key(1), by, c.Args[2], c.Args[3])
		if err != nil {
			return err
		}
		return c.ReplyInt(int64(ranks.len()))
	}
}

func removeRangeWith(by rangeKind) func(*call) error {
	return func(c *call) error {
		r, err := parseMemberRange(by, c.Args[2], c.Args[3])
		if err != nil {
			return err
		}
		return editCollection(c, c.Cmd.Name, func(z *value.SortedSet) (effect, error) {
			ranks := r.ranksIn(z)
			if err := c.AdmitRemoval(ranks.len()); err != nil {
				return nil, err
			}
			z.RemoveRange(ranks.start, ranks.end)
			done := requestIf(c, ranks.len() > 0)
			if done != nil && by == byLex {
				done = effectOnKey(c, "ZREMRANGEBYRANK", ranks.words()...)
			}
			return done, c.ReplyInt(int64(ranks.len()))
		})
	}
}

// A rangeQuery is the options of ZRANGE. The older commands fix some of them.
type rangeQuery struct {
	open                bool // options may choose by and reverse
	stores              bool
	by                  rangeKind
	reverse, withScores bool
	offset, count       int64
}

func (q *rangeQuery) parse(args [][]byte) (err error) {
	const noLimit = -1
	for q.count = noLimit; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case is(word, "withscores") && !q.stores:
			q.withScores = true
		case is(word, "limit") && len(args) >= 3:
			if q.offset, err = parseInt(args[1]); err != nil {
				return err
			}
			if q.count, err = parseInt(args[2]); err != nil {
				return err
			}
			args = args[2:]
		case is(word, "rev") && q.open && !q.reverse:
			q.reverse = true
		case is(word, "byscore") && q.open && q.by == byRank:
			q.by = byScore
		case is(word, "bylex") && q.open && q.by == byRank:
			q.by = byLex
		default:
			return errSyntax
		}
	}
	switch {
	case q.by == byRank && q.count != noLimit:
		return errSyntax + ", LIMIT is only supported in combination with either BYSCORE or BYLEX"
	case q.by == byLex && q.withScores:
		return errSyntax + ", WITHSCORES not supported in combination with BYLEX"
	}
	return nil
}

func rangeWith(fixed rangeQuery) func(*call) error {
	return func(c *call) error { return replyRange(c, fixed) }
}

// read finds the range that the arguments from the key's on describe.
func (q *rangeQuery) read(c *call, keyIndex int) (*value.SortedSet, rankSpan, error) {
	args := c.Args[keyIndex+1:]
	if err := q.parse(args[2:]); err != nil {
		return nil, rankSpan{}, err
	}
	low, high := args[0], args[1]
	if q.reverse && q.by != byRank {
		low, high = high, low
	}
	z, ranks, err := readRange(c, c.Key(keyIndex), q.by, low, high)
	switch {
	case err != nil:
	case q.by != byRank:
		ranks = ranks.limit(q.offset, q.count, q.reverse)
	case q.reverse:
		ranks = ranks.mirrored(z.Len())
	}
	return z, ranks, err
}

func replyRange(c *call, q rangeQuery) error {
	z, ranks, err := q.read(c, 1)
	if err != nil {
		return err
	}
	replyRanks(c, z, ranks, q.reverse, q.withScores)
	return nil
}

func zRangeStore(c *call) error {
	q := rangeQuery{open: true, stores: true}
	z, ranks, err := q.read(c, 2)
	if err != nil {
		return err
	}
	done := c.Args
	switch {
	case q.by != byLex:
	case q.reverse:
		done = slices.Concat(c.Args[:3], ranks.mirrored(z.Len()).words(), effect{[]byte("REV")})
	default:
		done = slices.Concat(c.Args[:3], ranks.words())
	}
	return storeResult(c, z.CopyRange(ranks.start, ranks.end, q.reverse), done)
}

func replyRanks(c *call, z *value.SortedSet, ranks rankSpan, reverse, withScores bool) {
	if withScores {
		replyScored(c, z, ranks, reverse, c.Out.RESP3)
		return
	}
	c.Out.Array(ranks.len())
	for member := range z.Range(ranks.start, ranks.end, reverse) {
		c.Out.Bulk(member)
	}
}

// replyScored writes members with their scores, in one flat array or as pairs.
func replyScored(c *call, z *value.SortedSet, ranks rankSpan, reverse, paired bool) {
	if paired {
		c.Out.Array(ranks.len())
	} else {
		c.Out.Array(2 * ranks.len())
	}
	for member, score := range z.Range(ranks.start, ranks.end, reverse) {
		if paired {
			c.Out.Array(2)
		}
		c.Out.Bulk(member)
		c.Out.Double(score)
	}
}
