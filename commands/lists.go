package commands

import (
	"math"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/value"
)

func listCommands() []command {
	row := func(name string, arity int, f engine.Flags, use string, run func(*call) error, syntax, summary string) command {
		return command{Name: name, Arity: arity, Flags: f, ACL: aclList, Keys: firstKey(use), Run: run, Syntax: syntax, Summary: summary}
	}
	return []command{
		row("lpush", -3, write|denyOOM|fast, "RW insert", pushWith((*value.List).PushFront),
			"key element [element ...]", "Adds elements at the front of a list."),
		row("rpush", -3, write|denyOOM|fast, "RW insert", pushWith((*value.List).PushBack),
			"key element [element ...]", "Adds elements at the back of a list."),
		row("lpop", -2, write|fast, "RW access delete", lPop, "key [count]", "Takes elements from the front of a list."),
		row("rpop", -2, write|fast, "RW access delete", rPop, "key [count]", "Takes elements from the back of a list."),
		row("llen", 2, readOnly|fast, "RO", collectionLen[value.List], "key", "Counts the elements of a list."),
		row("lindex", 3, readOnly, "RO access", lIndex, "key index", "Returns the element at an index."),
		row("lset", 4, write|denyOOM, "RW update", lSet, "key index element", "Replaces the element at an index."),
		row("lrange", 4, readOnly, "RO access", lRange, "key start stop", "Returns the elements between two indexes."),
		row("ltrim", 4, write, "RW delete", lTrim, "key start stop", "Keeps only the elements between two indexes."),
		row("lrem", 4, write, "RW delete", lRem, "key count element", "Removes the elements that equal a given one."),
	}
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

func pushWith(push func(*value.List, []byte)) func(*call) error {
	return func(c *call) error {
		return editCollection(c, c.Cmd.Name, func(list *value.List) (effect, error) {
			for _, element := range c.Args[2:] {
				push(list, element)
			}
			return c.Args, c.ReplyInt(int64(list.Len()))
		})
	}
}

func lPop(c *call) error { return popList(c, false) }
func rPop(c *call) error { return popList(c, true) }

func popList(c *call, fromBack bool) (err error) {
	count, hasCount := int64(1), len(c.Args) == 3
	if len(c.Args) > 3 {
		return errArity(c)
	}
	if hasCount {
		if count, err = parseCount(c.Args[2]); err != nil {
			return err
		}
	}
	return editCollection(c, c.Cmd.Name, func(list *value.List) (effect, error) {
		n := int(min(count, int64(list.Len())))
		switch {
		case list.Len() == 0 && hasCount:
			c.Out.NullArray()
		case list.Len() == 0:
			c.Out.Null()
		case hasCount:
			c.Out.Array(n)
		}
		if fromBack {
			for range n {
				c.Out.Bulk(list.At(list.Len() - 1))
				list.Trim(0, 1)
			}
		} else {
			for element := range list.Range(0, n) {
				c.Out.Bulk(element)
			}
			list.Trim(n, 0)
		}
		return requestIf(c, n > 0), nil
	})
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
		list.Trim(start, length-end)
		keptAll = length > 0 && list.Len() == length
		return requestIf(c, list.Len() < length), c.OK()
	})
	if keptAll {
		c.Tx.Notify(event.List, "ltrim", c.Key(1)) // as in Redis
	}
	return err
}

func lRem(c *call) error {
	count, err := parseInt(c.Args[2])
	switch {
	case err != nil:
		return err
	case count == math.MinInt64:
		return errorf("ERR value is out of range, value must between %d and %d", int64(-math.MaxInt64), int64(math.MaxInt64))
	}
	return editCollection(c, c.Cmd.Name, func(list *value.List) (effect, error) {
		limit := list.Len()
		if count != 0 {
			limit = int(min(max(count, -count), int64(limit)))
		}
		removed := list.Remove(c.Args[3], limit, count < 0)
		return requestIf(c, removed > 0), c.ReplyInt(int64(removed))
	})
}
