package commands

import (
	"slices"

	"github.com/cellserver/cellserver/internal/value"
)

// A listEnd is the front or the back, with the names of its commands.
type listEnd struct {
	isBack            bool
	pushName, popName string
}

func frontEnd() listEnd { return listEnd{false, "lpush", "lpop"} }
func backEnd() listEnd  { return listEnd{true, "rpush", "rpop"} }

func listEndCommands() []command {
	var rows []command
	for _, e := range []listEnd{frontEnd(), backEnd()} {
		name := map[bool]string{false: "the front", true: "the back"}[e.isBack]
		const adds, elements = write | denyOOM | fast, "key element [element ...]"
		rows = append(rows,
			listRow(e.pushName, -3, adds, "RW insert", e.push, elements, "Adds elements at "+name+" of a list."),
			listRow(e.pushName+"x", -3, adds, "RW insert", e.pushIfExists, elements, "Adds elements at "+name+" of a list that exists."),
			listRow(e.popName, -2, write|fast, "RW access delete", e.pop, "key [count]", "Takes elements from "+name+" of a list."),
			blockingPopCommand("b"+e.popName, 0, aclList, "an element from "+name, e.popFromAny))
	}
	return slices.Concat(rows, takingCommands("l", aclList, "<LEFT | RIGHT>", popManyElements))
}

func parseListEnd(arg []byte) (listEnd, error) {
	switch {
	case is(arg, "left"):
		return frontEnd(), nil
	case is(arg, "right"):
		return backEnd(), nil
	}
	return listEnd{}, errSyntax
}

func (e listEnd) add(list *value.List, element []byte) {
	if e.isBack {
		list.PushBack(element)
	} else {
		list.PushFront(element)
	}
}

// take writes n elements into the reply, and drops them.
func (e listEnd) take(c *call, list *value.List, n int) {
	left := n
	for _, element := range list.Walk(e.isBack) {
		if left == 0 {
			break
		}
		c.Out.Bulk(element)
		left--
	}
	if e.isBack {
		list.Trim(0, n)
	} else {
		list.Trim(n, 0)
	}
}

func (e listEnd) push(c *call) error {
	return editCollection(c, e.pushName, func(list *value.List) (effect, error) {
		for _, element := range c.Args[2:] {
			e.add(list, element)
		}
		return c.Args, c.ReplyInt(int64(list.Len()))
	})
}

func (e listEnd) pushIfExists(c *call) error {
	if !c.Tx.Inspect(c.Key(1)).Exists {
		return c.ReplyInt(0)
	}
	return e.push(c)
}

func (e listEnd) pop(c *call) (err error) {
	count, hasCount := int64(1), len(c.Args) == 3
	if len(c.Args) > 3 {
		return errArity(c)
	}
	if hasCount {
		if count, err = parseCount(c.Args[2]); err != nil {
			return err
		}
	}
	return editCollection(c, e.popName, func(list *value.List) (effect, error) {
		n := int(min(count, int64(list.Len())))
		switch {
		case list.Len() == 0 && hasCount:
			c.Out.NullArray()
		case list.Len() == 0:
			c.Out.Null()
		case hasCount:
			c.Out.Array(n)
		}
		e.take(c, list, n)
		return requestIf(c, n > 0), nil
	})
}

// popOne answers with an element of a list that is not empty.
func (e listEnd) popOne(c *call, keyAt int) error {
	return editCollectionAt(c, c.Key(keyAt), e.popName, func(list *value.List) (effect, error) {
		e.take(c, list, 1)
		return effect{[]byte(e.popName), c.Args[keyAt]}, nil
	})
}

func (e listEnd) popFromAny(c *call) error {
	return takingFromAny(c, "list").run(c, func(keyAt int) error {
		c.Out.Array(2)
		c.Out.Bulk(c.Args[keyAt])
		return e.popOne(c, keyAt)
	})
}

func popManyElements(c *call) error {
	t, err := parseTakingMany(c, "list", "left", "right")
	if err != nil {
		return err
	}
	e := frontEnd()
	if t.fromBack {
		e = backEnd()
	}
	return t.run(c, func(keyAt int) error {
		return editCollectionAt(c, c.Key(keyAt), e.popName, func(list *value.List) (effect, error) {
			n := int(min(t.count, int64(list.Len())))
			c.Out.Array(2)
			c.Out.Bulk(c.Args[keyAt])
			c.Out.Array(n)
			e.take(c, list, n)
			return popEffect(c, e.popName, keyAt, n), nil
		})
	})
}
