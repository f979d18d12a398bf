package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/value"
)

func listCommands() []command {
	return slices.Concat(listEndCommands(), listMovingCommands(), listSearchCommands(), []command{
		listRow("llen", 2, readOnly|fast, "RO", collectionLen[value.List], "key", "Counts the elements of a list."),
		listRow("lindex", 3, readOnly, "RO access", lIndex, "key index", "Returns the element at an index."),
		listRow("lset", 4, write|denyOOM|narrow, "RW update", lSet, "key index element", "Replaces the element at an index."),
		listRow("lrange", 4, readOnly, "RO access", lRange, "key start stop", "Returns the elements between two indexes."),
		listRow("ltrim", 4, write|narrow, "RW delete", lTrim, "key start stop", "Keeps only the elements between two indexes."),
	})
}

func listRow(name string, arity int, f engine.Flags, use string, run func(*call) error, syntax, summary string) command {
	return command{Name: name, Arity: arity, Flags: f, ACL: aclList, Keys: firstKey(use), Run: run, Syntax: syntax, Summary: summary}
}

// An indexRange is an inclusive range of a list or sorted set. Negative indexes
// count from the end.
type indexRange stringRange

func parseIndexRange(start, end []byte) (indexRange, error) {
	r, err := parseStringRange(start, end)
	return indexRange(r), err
}

// within returns the indexes from start up to, but not including, end.
func (r indexRange) within(length int) (start, end int) {
	first, last := stringRange(r).clamp(int64(length))
	if first > last || r.end < -int64(length) {
		return 0, 0
	}
	return int(first), int(last) + 1
}

// parseListIndex reads an index, which counts from the end if it is negative.
func parseListIndex(arg []byte, list *value.List) (index int, inRange bool, err error) {
	n, err := parseInt(arg)
	if n < 0 {
		n += int64(list.Len())
	}
	return int(n), err == nil && n >= 0 && n < int64(list.Len()), err
}

func lIndex(c *call) error {
	list, err := readCollection[value.List](c)
	if err != nil {
		return err
	}
	if list.Len() == 0 {
		c.Out.Null() // whatever the index is
		return nil
	}
	index, inRange, err := parseListIndex(c.Args[2], list)
	if inRange {
		c.Out.Bulk(list.At(index))
	} else {
		c.Out.Null()
	}
	return err
}

func lSet(c *call) error {
	return editCollection(c, c.Cmd.Name, func(list *value.List) (effect, error) {
		index, inRange, err := parseListIndex(c.Args[2], list)
		switch {
		case list.Len() == 0:
			return nil, errNoSuchKey
		case err != nil:
			return nil, err
		case !inRange:
			return nil, replyError("ERR index out of range")
		}
		list.Set(index, c.Args[3])
		return c.Args, c.OK()
	})
}

func lRange(c *call) error {
	r, err := parseIndexRange(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	list, err := readCollection[value.List](c)
	if err != nil {
		return err
	}
	start, end := r.within(list.Len())
	c.Out.Array(end - start)
	for element := range list.Range(start, end) {
		c.Out.Bulk(element)
	}
	return nil
}

func lTrim(c *call) error {
	r, err := parseIndexRange(c.Args[2], c.Args[3])
	if err != nil {
		return err
	}
	var keptAll bool
	err = editCollection(c, "ltrim", func(list *value.List) (effect, error) {
		length := list.Len()
		start, end := r.within(length)
		if err := c.AdmitRemoval(length - (end - start)); err != nil {
			return nil, err
		}
		list.Trim(start, length-end)
		keptAll = length > 0 && list.Len() == length
		return requestIf(c, list.Len() < length), c.OK()
	})
	if keptAll {
		c.Tx.Notify(event.List, "ltrim", c.Key(1)) // as in Redis
	}
	return err
}
