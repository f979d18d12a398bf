package commands

import (
	"bytes"
	"slices"

	"github.com/cellserver/cellserver/internal/util/subsequence"
	"github.com/cellserver/cellserver/internal/util/yield"
)

// longComparison is a number of cells whose comparing others would notice.
const longComparison = 1 << 16

func lcsCommands() []command {
	return []command{
		{Name: "lcs", Arity: -3, Flags: readOnly, ACL: aclString, Run: lcs,
			Keys:    []keySpec{{First: 1, Step: 1, More: 1, Use: "RO access"}},
			Syntax:  "key1 key2 [LEN] [IDX] [MINMATCHLEN min-match-len] [WITHMATCHLEN]",
			Summary: "Finds the longest common subsequence of two strings."},
	}
}

type lcsOptions struct {
	onlyLength, indexes, withMatchLength bool
	minMatchLength                       int64
}

func parseLCSOptions(args [][]byte) (o lcsOptions, err error) {
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch word := args[0]; {
		case is(word, "len"):
			o.onlyLength = true
		case is(word, "idx"):
			o.indexes = true
		case is(word, "withmatchlen"):
			o.withMatchLength = true
		case is(word, "minmatchlen") && len(args) > 1:
			args = args[1:]
			o.minMatchLength, err = parseInt(args[0])
		default:
			err = errSyntax
		}
	}
	if err == nil && o.onlyLength && o.indexes {
		err = replyError("ERR If you want both the length and indexes, please just use IDX.")
	}
	return o, err
}

func lcs(c *call) error {
	first, second := c.Tx.Get(c.Key(1)), c.Tx.Get(c.Key(2))
	if first.Object != nil || second.Object != nil {
		return replyError("ERR The specified keys must contain string values")
	}
	options, err := parseLCSOptions(c.Args[3:])
	if err != nil {
		return err
	}
	cells := subsequence.Cells(len(first.Text), len(second.Text))
	if cells > subsequence.MaxCells {
		return replyError("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
	}
	var a, b []byte
	if len(first.Text) > 0 && len(second.Text) > 0 {
		a, b = copyOfString(c, 1), copyOfString(c, 2)
	}
	var matches []subsequence.Match
	if cells >= longComparison && mayFinishUnlocked(c) {
		err = c.Unlocked(func() { matches = subsequence.Longest(a, b, yield.ToNetwork) })
	} else {
		matches = subsequence.Longest(a, b, func() {})
	}
	options.reply(c, a, matches)
	return err
}

// copyOfString reads a key again, which does not count as a use of it.
func copyOfString(c *call, index int) []byte {
	defer func(hits int64) { c.Tx.Hits = hits }(c.Tx.Hits)
	return bytes.Clone(c.Tx.Inspect(c.Key(index)).Text)
}

// mayFinishUnlocked reports whether a read may let go of its keys before it answers.
// A client that tracks them would not be told of a change in between.
func mayFinishUnlocked(c *call) bool { return !c.Nested() && c.Session.Tracking() == nil }

func (o lcsOptions) reply(c *call, a []byte, matches []subsequence.Match) {
	var common []byte
	for _, m := range slices.Backward(matches) {
		common = append(common, a[m.InA:][:m.Length]...)
	}
	switch {
	case o.onlyLength:
		c.Out.Int(int64(len(common)))
	case o.indexes:
		c.Out.Map(2)
		c.Out.BulkString("matches")
		o.replyMatches(c, matches)
		intField(c, "len", int64(len(common)))
	default:
		c.Out.Bulk(common)
	}
}

func (o lcsOptions) replyMatches(c *call, matches []subsequence.Match) {
	matches = slices.DeleteFunc(matches, func(m subsequence.Match) bool { return int64(m.Length) < o.minMatchLength })
	c.Out.Array(len(matches))
	for _, m := range matches {
		c.Out.Array(2 + int(oneIf(o.withMatchLength)))
		for _, start := range []int{m.InA, m.InB} {
			c.Out.Array(2)
			c.Out.Int(int64(start))
			c.Out.Int(int64(start + m.Length - 1))
		}
		if o.withMatchLength {
			c.Out.Int(int64(m.Length))
		}
	}
}
