package commands

import (
	"github.com/cellserver/cellserver/internal/reply"
)

// textField writes a pair of a map.
func textField(c *call, name, text string) {
	c.Out.BulkString(name)
	c.Out.BulkString(text)
}

// intField writes a pair of a map.
func intField(c *call, name string, n int64) {
	c.Out.BulkString(name)
	c.Out.Int(n)
}

func statusSet(c *call, words []string) {
	c.Out.Set(len(words))
	for _, word := range words {
		c.Out.Status(word)
	}
}

// A bulkList writes the elements of an array whose length is not yet known.
type bulkList struct {
	out          *reply.Writer
	start, count int
}

func newBulkList(c *call) *bulkList { return &bulkList{out: &c.Out, start: len(c.Out.Buf)} }

func (l *bulkList) add(text []byte) {
	l.out.Bulk(text)
	l.count++
}

// finish puts the array's head before the elements.
func (l *bulkList) finish() {
	l.out.Insert(l.start, func(head *reply.Writer) { head.Array(l.count) })
}

func oneIf(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
