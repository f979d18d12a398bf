package commands

import (
	"bytes"
	"cmp"
	"strconv"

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

// mirrored counts from the other end of n ranks.
func (s rankSpan) mirrored(n int) rankSpan { return rankSpan{n - s.end, n - s.start} }

// words gives the first rank and the last, for the effect of a range by name.
// Unless all scores are equal, another server may find other members between the same names.
func (s rankSpan) words() [][]byte {
	return [][]byte{strconv.AppendInt(nil, int64(s.start), 10), strconv.AppendInt(nil, int64(s.end-1), 10)}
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
