package commands

import (
	"bytes"
	"cmp"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/value"
)

// A rankSpan is the ranks from start up to, but not including, end. Every range
// of a sorted set comes down to one.
type rankSpan struct{ start, end int }

func (s rankSpan) len() int { return s.end - s.start }

// limit skips offset ranks and keeps count, or all the rest if that is negative.
func (s rankSpan) limit(offset, count int64, fromEnd bool) rankSpan {
	if offset < 0 || offset >= int64(s.len()) {
		return rankSpan{}
	}
	skip, keep := int(offset), s.len()-int(offset)
	if count >= 0 {
		keep = int(min(count, int64(keep)))
	}
	if fromEnd {
		return rankSpan{s.end - skip - keep, s.end - skip}
	}
	return rankSpan{s.start + skip, s.start + skip + keep}
}

type rangeKind int

const (
	byRank rangeKind = iota
	byScore
	byLex
)

// A bound is one end of a range by score or by name.
type bound struct {
	score     float64
	member    []byte
	infinity  int // of names: -1 is below them all, and 1 above
	exclusive bool
}

func parseBound(by rangeKind, arg []byte) (b bound, err error) {
	arg, b.exclusive = bytes.CutPrefix(arg, []byte("("))
	if by == byScore {
		var ok bool
		if b.score, ok = number.ParseScoreBound(arg); !ok {
			return b, replyError("ERR min or max is not a float")
		}
		return b, nil
	}
	switch sign := words.Quote(arg); {
	case b.exclusive:
		b.member = arg
	case bytes.HasPrefix(arg, []byte("[")):
		b.member = arg[1:]
	case sign == "-":
		b.infinity = -1
	case sign == "+":
		b.infinity = 1
	default:
		return b, replyError("ERR min or max not valid string range item")
	}
	return b, nil
}

// rank counts the members below the bound, and those on it too if past is set.
func (b bound) rank(z *value.SortedSet, by rangeKind, past bool) int {
	return z.Search(func(member []byte, score float64) bool {
		order := cmp.Compare(score, b.score)
		if by == byLex {
			order = cmp.Or(-b.infinity, bytes.Compare(member, b.member))
		}
		return order > 0 || order == 0 && !past
	})
}

// A memberRange is two ranks, scores or names.
type memberRange struct {
	by        rangeKind
	indexes   indexRange
	low, high bound
}

func parseMemberRange(by rangeKind, low, high []byte) (r memberRange, err error) {
	r.by = by
	if by == byRank {
		r.indexes, err = parseIndexRange(low, high)
	} else if r.low, err = parseBound(by, low); err == nil {
		r.high, err = parseBound(by, high)
	}
	return r, err
}

func (r *memberRange) ranksIn(z *value.SortedSet) rankSpan {
	if r.by == byRank {
		start, end := r.indexes.within(z.Len())
		return rankSpan{start, end}
	}
	start := r.low.rank(z, r.by, r.low.exclusive)
	return rankSpan{start, max(start, r.high.rank(z, r.by, !r.high.exclusive))}
}

// readRange finds a range in the first key's sorted set.
func readRange(c *call, by rangeKind, low, high []byte) (*value.SortedSet, rankSpan, error) {
	r, err := parseMemberRange(by, low, high)
	if err != nil {
		return nil, rankSpan{}, err
	}
	z, err := readCollection[value.SortedSet](c)
	return z, r.ranksIn(z), err
}

func zCount(c *call) error {
	_, ranks, err := readRange(c, byScore, c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	return c.ReplyInt(int64(ranks.len()))
}

func removeRangeWith(by rangeKind) func(*call) error {
	return func(c *call) error {
		r, err := parseMemberRange(by, c.Args[2], c.Args[3])
		if err != nil {
			return err
		}
		return editCollection(c, c.Cmd.Name, func(z *value.SortedSet) (effect, error) {
			ranks := r.ranksIn(z)
			z.RemoveRange(ranks.start, ranks.end)
			return requestIf(c, ranks.len() > 0), c.ReplyInt(int64(ranks.len()))
		})
	}
}

// A rangeQuery is the options of ZRANGE. The older commands fix some of them.
type rangeQuery struct {
	open                bool // options may choose by and reverse
	by                  rangeKind
	reverse, withScores bool
	offset, count       int64
}

func (q *rangeQuery) parse(args [][]byte) (err error) {
	const noLimit = -1
	for q.count = noLimit; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case is(word, "withscores"):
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

func replyRange(c *call, q rangeQuery) error {
	if err := q.parse(c.Args[4:]); err != nil {
		return err
	}
	low, high := c.Args[2], c.Args[3]
	if q.reverse && q.by != byRank {
		low, high = high, low
	}
	z, ranks, err := readRange(c, q.by, low, high)
	switch {
	case err != nil:
		return err
	case q.by != byRank:
		ranks = ranks.limit(q.offset, q.count, q.reverse)
	case q.reverse:
		ranks = rankSpan{z.Len() - ranks.end, z.Len() - ranks.start}
	}
	replyRanks(c, z, ranks, q.reverse, q.withScores)
	return nil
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
