package commands

import "github.com/cellserver/cellserver/resp"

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

// A bulkList collects the elements of an array whose length is not yet known.
type bulkList struct {
	elements resp.Writer
	count    int
}

func (l *bulkList) add(text []byte) {
	l.elements.Bulk(text)
	l.count++
}

func (l *bulkList) writeTo(out *resp.Writer) {
	out.Array(l.count)
	out.Buf = append(out.Buf, l.elements.Buf...)
}

func oneIf(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
