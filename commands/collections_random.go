package commands

import (
	"iter"
	"math"
	"math/rand/v2"

	"github.com/cellserver/cellserver/internal/value"
)

// A negative count asks for a reply of any length from a collection of any size, so it has limits of its own.
const (
	maxDraws      = 10_000_000
	maxDrawnBytes = 512 << 20 // besides the longest element, which may be that long itself

	errTooManyDraws replyError = "ERR value is out of range, a negative count gives at most 10000000 elements and 512 MB"
)

// A draw is a request of SRANDMEMBER or its like.
type draw struct {
	// count is negative if elements may repeat.
	count    int64
	hasCount bool
	// withValues and withScores add a second part to each element.
	withValues, withScores bool
}

// parseDraw reads the optional count, and reports whether option follows it.
func parseDraw(args [][]byte, option string) (d draw, hasOption bool, err error) {
	if len(args) == 0 {
		return draw{count: 1}, false, nil
	}
	count, err := parseNegatable(args[0])
	hasOption = len(args) > 1
	switch {
	case err != nil:
	case len(args) > 2, hasOption && !is(args[1], option):
		err = errSyntax
	case hasOption && max(count, -count) > math.MaxInt64/2:
		err = replyError("ERR value is out of range")
	}
	return draw{count: count, hasCount: true}, hasOption, err
}

func setRandom(c *call) error {
	if len(c.Args) > 3 {
		return errSyntax
	}
	d, _, err := parseDraw(c.Args[2:], "")
	if err != nil {
		return err
	}
	set, err := readCollection[value.Set](c)
	if err != nil {
		return err
	}
	return d.reply(c, set.Len(), set.Index())
}

func hashRandom(c *call) error {
	d, withValues, err := parseDraw(c.Args[2:], "withvalues")
	if err != nil {
		return err
	}
	hash, err := readCollection[value.Hash](c)
	if err != nil {
		return err
	}
	d.withValues = withValues
	return d.reply(c, hash.Len(), hash.Index())
}

func zRandom(c *call) error {
	d, withScores, err := parseDraw(c.Args[2:], "withscores")
	if err != nil {
		return err
	}
	z, err := readCollection[value.SortedSet](c)
	if err != nil {
		return err
	}
	if d.hasCount && d.count >= int64(z.Len()) {
		replyRanks(c, z, rankSpan{0, z.Len()}, true, withScores) // Redis gives them all from the highest
		return nil
	}
	d.withScores = withScores
	return d.reply(c, z.Len(), z.Index())
}

// reply draws from the n elements of index.
func (d draw) reply(c *call, n int, index value.Index) error {
	switch {
	case !d.hasCount && n == 0:
		c.Out.Null()
	case !d.hasCount:
		c.Out.Bulk(index(rand.IntN(n)).Text)
	case d.count < 0 && n > 0:
		return d.replyRepeating(c, n, index)
	default:
		count := int(min(max(d.count, 0), int64(n)))
		d.write(c, count, value.Distinct(n, count), index)
	}
	return nil
}

// replyRepeating measures the reply first, so that one that is too long takes no memory.
func (d draw) replyRepeating(c *call, n int, index value.Index) error {
	if -d.count > maxDraws {
		const shortest = len("$0\r\n\r\n")
		c.Out.Expect(func() int { return int(min(-d.count, math.MaxInt/2/int64(shortest))) * shortest })
		return errTooManyDraws
	}
	count := int(-d.count)
	numbers := value.Repeating(n, count)
	var total, longest int64
	for i := range numbers {
		length := d.lengthOf(index(i))
		total += length
		longest = max(longest, length)
	}
	c.Out.Expect(func() int { return int(min(total, math.MaxInt/2)) })
	if total-longest > maxDrawnBytes {
		return errTooManyDraws
	}
	d.write(c, count, numbers, index)
	return nil
}

func (d draw) lengthOf(e value.Element) int64 {
	if d.withValues {
		return int64(len(e.Text) + len(e.Value))
	}
	return int64(len(e.Text))
}

// write gives each element with a second part an array of its own in RESP3.
func (d draw) write(c *call, count int, numbers iter.Seq[int], index value.Index) {
	twoParts := d.withValues || d.withScores
	if twoParts && !c.Out.RESP3 {
		count *= 2
	}
	c.Out.Array(count)
	for i := range numbers {
		if c.Out.Overflowed {
			return
		}
		if twoParts && c.Out.RESP3 {
			c.Out.Array(2)
		}
		e := index(i)
		c.Out.Bulk(e.Text)
		switch {
		case d.withValues:
			c.Out.Bulk(e.Value)
		case d.withScores:
			c.Out.Double(e.Score)
		}
	}
}
