package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/value"
)

func listSearchCommands() []command {
	return []command{
		listRow("lrem", 4, write, "RW delete", lRem, "key count element", "Removes the elements that equal a given one."),
		listRow("linsert", 5, write|denyOOM, "RW insert", lInsert, "key <BEFORE | AFTER> pivot element",
			"Adds an element beside the first that equals a given one."),
		listRow("lpos", -3, readOnly, "RO access", lPos, "key element [RANK rank] [COUNT num-matches] [MAXLEN len]",
			"Finds the indexes of the elements that equal a given one."),
	}
}

// parseFromEitherEnd reads a number whose sign chooses an end.
func parseFromEitherEnd(arg []byte) (n int64, fromBack bool, err error) {
	n, err = parseNegatable(arg)
	return max(n, -n), n < 0, err
}

func lRem(c *call) error {
	count, fromBack, err := parseFromEitherEnd(c.Args[2])
	if err != nil {
		return err
	}
	return editCollection(c, "lrem", func(list *value.List) (effect, error) {
		limit := list.Len()
		if count != 0 {
			limit = int(min(count, int64(limit)))
		}
		removed := list.Remove(c.Args[3], limit, fromBack)
		return requestIf(c, removed > 0), c.ReplyInt(int64(removed))
	})
}

func lInsert(c *call) error {
	after := is(c.Args[2], "after")
	if !after && !is(c.Args[2], "before") {
		return errSyntax
	}
	return editCollection(c, "linsert", func(list *value.List) (effect, error) {
		if list.Len() == 0 {
			return nil, c.ReplyInt(0)
		}
		found := list.Insert(c.Args[3], c.Args[4], after)
		if !found {
			return nil, c.ReplyInt(-1)
		}
		return c.Args, c.ReplyInt(int64(list.Len()))
	})
}

// A listSearch is the options of LPOS. A count or a length of 0 is no limit.
type listSearch struct {
	rank, count, length int64
	fromBack, hasCount  bool
}

func (s *listSearch) parse(args [][]byte) (err error) {
	for ; len(args) > 0 && err == nil; args = args[2:] {
		switch {
		case len(args) == 1:
			return errSyntax
		case is(args[0], "rank"):
			if s.rank, s.fromBack, err = parseFromEitherEnd(args[1]); err == nil && s.rank == 0 {
				err = replyError("ERR RANK can't be zero: use 1 to start from the first match, " +
					"2 from the second ... or use negative to start from the end of the list")
			}
		case is(args[0], "count"):
			s.hasCount = true
			s.count, err = parseLimit("COUNT", args[1])
		case is(args[0], "maxlen"):
			s.length, err = parseLimit("MAXLEN", args[1])
		default:
			return errSyntax
		}
	}
	return err
}

func (s *listSearch) find(list *value.List, wanted []byte) (indexes []int) {
	var seen, matches int64
	for index, element := range list.Walk(s.fromBack) {
		seen++
		if bytes.Equal(element, wanted) {
			matches++
			if matches >= s.rank {
				indexes = append(indexes, index)
			}
		}
		if seen == s.length || s.count > 0 && int64(len(indexes)) == s.count {
			break
		}
	}
	return indexes
}

func lPos(c *call) error {
	search := listSearch{rank: 1, count: 1}
	if err := search.parse(c.Args[3:]); err != nil {
		return err
	}
	list, err := readCollection[value.List](c)
	if err != nil {
		return err
	}
	indexes := search.find(list, c.Args[2])
	switch {
	case search.hasCount:
		c.Out.Array(len(indexes))
	case len(indexes) == 0:
		c.Out.Null()
	}
	for _, index := range indexes {
		c.Out.Int(int64(index))
	}
	return nil
}
