package commands

import (
	"bytes"
	"iter"
	"slices"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/value"
)

// eachSortOption yields the index of each option of SORT, and its values. An option that is short of values has none.
func eachSortOption(args [][]byte) iter.Seq2[int, [][]byte] {
	return func(yield func(int, [][]byte) bool) {
		for i := 2; i < len(args); {
			count := 0
			switch word := args[i]; {
			case is(word, "limit"):
				count = 2
			case is(word, "by"), is(word, "get"), is(word, "store"):
				count = 1
			}
			if i+count >= len(args) {
				yield(i, nil)
				return
			}
			if !yield(i, args[i+1:][:count]) {
				return
			}
			i += 1 + count
		}
	}
}

// sortDestination returns the index of the key that STORE names, or 0.
func sortDestination(args [][]byte) (index int) {
	for i, values := range eachSortOption(args) {
		if is(args[i], "store") && len(values) > 0 {
			index = i + 1
		}
	}
	return index
}

// sortFlags locks every shard for a request whose patterns may lead to any key.
func sortFlags(row engine.Flags, args [][]byte) engine.Flags {
	for i, values := range eachSortOption(args) {
		if (is(args[i], "by") || is(args[i], "get")) && len(values) > 0 && parseSortPattern(values[0]).namesKeys {
			return row | allShards
		}
	}
	return row
}

type sortOptions struct {
	descending, alpha bool
	// unsorted is what BY means with a pattern that names no keys.
	unsorted      bool
	by            sortPattern
	gets          []sortPattern
	offset, count int64
	destination   int // an index of the arguments, or 0
}

func parseSortOptions(c *call) (sortOptions, error) {
	o := sortOptions{by: sortPattern{isElement: true}, count: -1}
	for i, values := range eachSortOption(c.Args) {
		if err := o.parse(c, i, values); err != nil {
			return o, err
		}
	}
	if len(o.gets) == 0 {
		o.gets = []sortPattern{{isElement: true}}
	}
	return o, nil
}

func (o *sortOptions) parse(c *call, i int, values [][]byte) (err error) {
	switch word := c.Args[i]; {
	case is(word, "asc"), is(word, "desc"):
		o.descending = is(word, "desc")
	case is(word, "alpha"):
		o.alpha = true
	case len(values) == 0:
		return errSyntax
	case is(word, "limit"):
		o.offset, err = parseInt(values[0])
		if err == nil {
			o.count, err = parseInt(values[1])
		}
	case is(word, "by"):
		o.by = parseSortPattern(values[0])
		o.unsorted = o.unsorted || !o.by.namesKeys
		if o.by.mayLeaveSlot(c) {
			return errSortAcrossSlots("BY")
		}
		if o.by.namesKeys && !c.MayReadAnyKey() {
			return replyError("ERR BY option of SORT denied due to insufficient ACL permissions.")
		}
	case is(word, "get"):
		pattern := parseSortPattern(values[0])
		o.gets = append(o.gets, pattern)
		if pattern.mayLeaveSlot(c) {
			return errSortAcrossSlots("GET")
		}
		if !c.MayReadAnyKey() {
			return replyError("ERR GET option of SORT denied due to insufficient ACL permissions.")
		}
	case c.Cmd.Flags&write == 0:
		return errSyntax
	default:
		o.destination = i + 1
	}
	return err
}

// window returns the part of so many elements that LIMIT leaves.
func (o *sortOptions) window(length int) (start, end int) {
	start = int(min(max(o.offset, 0), int64(length)))
	if o.count < 0 {
		return start, length
	}
	return start, start + int(min(o.count, int64(length-start)))
}

func (o *sortOptions) getsOtherKeys() bool {
	return slices.ContainsFunc(o.gets, func(p sortPattern) bool { return p.namesKeys })
}

// A sortPattern leads from an element to a text: to itself for "#", to a string
// for "prefix*suffix", to a hash's field for "prefix*suffix->field", and otherwise to none.
type sortPattern struct {
	isElement, namesKeys  bool
	prefix, suffix, field []byte
}

func parseSortPattern(arg []byte) (p sortPattern) {
	p.isElement = is(arg, "#")
	p.prefix, p.suffix, p.namesKeys = bytes.Cut(arg, []byte("*"))
	if suffix, field, _ := bytes.Cut(p.suffix, []byte("->")); len(field) > 0 {
		p.suffix, p.field = suffix, field
	}
	return p
}

// mayLeaveSlot is false only if the pattern has the sorted key's hash tag before its star.
func (p *sortPattern) mayLeaveSlot(c *call) bool {
	if !p.namesKeys || !c.Settings().ClusterEnabled {
		return false
	}
	hasTag := len(slot.Tag(p.prefix)) < len(p.prefix)
	return !hasTag || slot.Of(p.prefix) != c.Key(1).Slot()
}

func errSortAcrossSlots(option string) error {
	return errorf("ERR %s option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.", option)
}

// follow returns a text that is valid until the Tx is next used.
func (p *sortPattern) follow(c *call, element []byte) (text []byte, found bool) {
	if !p.namesKeys {
		return element, p.isElement
	}
	key := c.Engine.Keyspace().Key(slices.Concat(p.prefix, element, p.suffix))
	v := c.Tx.Get(key)
	if !v.Exists {
		c.Tx.Notify(event.KeyMiss, "keymiss", key)
	}
	if hash, isHash := v.Object.(*value.Hash); isHash && p.field != nil {
		return hash.Get(p.field)
	}
	return v.Text, v.Exists && v.Object == nil && p.field == nil
}
