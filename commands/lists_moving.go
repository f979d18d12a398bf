package commands

import (
	"bytes"
	"cmp"

	"github.com/cellserver/cellserver/internal/value"
)

func listMovingCommands() []command {
	const sides = "source destination <LEFT | RIGHT> <LEFT | RIGHT>"
	const moves, waits = write | denyOOM | narrow, write | denyOOM | blocking | endsBatch
	keys := []keySpec{keyAt(1, "RW access delete"), keyAt(2, "RW insert")}
	return []command{
		{Name: "lmove", Arity: 5, Flags: moves, ACL: aclList, Keys: keys, Run: moveBySides,
			Syntax: sides, Summary: "Takes an element from an end of one list, and adds it at an end of another."},
		{Name: "blmove", Arity: 6, Flags: waits, ACL: aclList, Keys: keys, Run: moveBySides,
			Syntax: sides + " timeout", Summary: "Is LMOVE that waits some seconds for an element; 0 is for ever."},
		{Name: "rpoplpush", Arity: 3, Flags: moves, ACL: aclList, Keys: keys, Run: moveBackToFront,
			Syntax: "source destination", Summary: "Is LMOVE with RIGHT LEFT."},
		{Name: "brpoplpush", Arity: 4, Flags: waits, ACL: aclList, Keys: keys, Run: moveBackToFront,
			Syntax: "source destination timeout", Summary: "Is BLMOVE with RIGHT LEFT."},
	}
}

func moveBySides(c *call) error {
	from, fromErr := parseListEnd(c.Args[3])
	to, toErr := parseListEnd(c.Args[4])
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	return moveWhenPossible(c, from, to)
}

func moveBackToFront(c *call) error { return moveWhenPossible(c, backEnd(), frontEnd()) }

func moveWhenPossible(c *call, from, to listEnd) error {
	t := taking{first: 1, end: 2, typeName: "list", timeoutAt: len(c.Args) - 1, nothing: c.Out.Null}
	return t.run(c, func(int) error { return moveElement(c, from, to) })
}

// moveElement pushes first, so that a list which is only rotated never becomes empty and loses its expiry.
func moveElement(c *call, from, to listEnd) error {
	source, _ := readCollection[value.List](c)
	index := 0
	if from.isBack {
		index = source.Len() - 1
	}
	element := bytes.Clone(source.At(index))
	err := editCollectionAt(c, c.Key(2), to.pushName, func(list *value.List) (effect, error) {
		to.add(list, element)
		return effect{[]byte(to.pushName), c.Args[2], element}, nil
	})
	if err != nil {
		return err
	}
	return from.popOne(c, 1)
}
