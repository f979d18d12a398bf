package commands

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

// longSort is a number of elements whose sorting others would notice.
const longSort = 1 << 12

func sortCommands() []command {
	const (
		categories = aclSet | aclSortedSet | aclList | aclDangerous
		syntax     = "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]"
	)
	sorted := keyAt(1, "RO access")
	byPatterns := keySpec{Step: 1, Use: "RO access", Locate: func([][]byte) int { return 0 }}
	stored := keySpec{Step: 1, Use: "OW update", Locate: sortDestination}
	return []command{
		{Name: "sort", Arity: -2, Flags: write | denyOOM, FlagsFor: sortFlags, ACL: categories, Run: sortKey,
			Keys: []keySpec{sorted, byPatterns, stored}, Syntax: syntax + " [STORE destination]",
			Summary: "Sorts a list, set or sorted set, by its elements or by other keys, and returns or stores the result."},
		{Name: "sort_ro", Arity: -2, Flags: readOnly, FlagsFor: sortFlags, ACL: categories, Run: sortKey,
			Keys: []keySpec{sorted, byPatterns}, Syntax: syntax, Summary: "Is SORT without STORE, and works on a replica."},
	}
}

// A sortItem is an element with what it is sorted by.
type sortItem struct {
	element []byte
	// score is the weight, or under ALPHA 1 if there is a text, so that elements without one come first.
	score float64
	// text decides between equal scores, and position between equal texts.
	text     []byte
	position int
}

func sortKey(c *call) error {
	o, err := parseSortOptions(c)
	if err != nil {
		return err
	}
	v := c.Tx.Get(c.Key(1))
	if !v.Exists {
		v.Object = new(value.List)
	}
	var items []sortItem
	switch source := v.Object.(type) {
	case *value.List:
		items, err = o.arrange(c, source.Len(), true, source.Range)
	case *value.SortedSet:
		items, err = o.arrange(c, source.Len(), true, func(start, end int) iter.Seq[[]byte] { return membersByRank(source, start, end) })
	case *value.Set:
		if o.unsorted && (o.destination != 0 || c.InScript()) {
			// A set has no order that would be the same on another server.
			o.unsorted, o.alpha, o.by = false, true, sortPattern{isElement: true}
		}
		items, err = o.arrange(c, source.Len(), false, func(start, end int) iter.Seq[[]byte] { return part(source.All(), start, end) })
	default:
		err = errWrongType
	}
	switch {
	case err != nil:
		return err
	case o.destination != 0:
		return o.store(c, items)
	}
	o.reply(c, items)
	return nil
}

func membersByRank(z *value.SortedSet, start, end int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		z.Range(start, end, false)(func(member []byte, _ float64) bool { return yield(member) })
	}
}

func part(all iter.Seq[[]byte], start, end int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		index := 0
		all(func(element []byte) bool {
			index++
			return index <= end && (index <= start || yield(element))
		})
	}
}

// arrange returns the elements that the request asks for, in its order. hasOrder says whether DESC alone reverses them.
func (o *sortOptions) arrange(c *call, length int, hasOrder bool, between func(start, end int) iter.Seq[[]byte]) ([]sortItem, error) {
	start, end := o.window(length)
	switch {
	case o.unsorted && o.descending && hasOrder:
		items := sortItems(between(length-end, length-start), end-start)
		slices.Reverse(items)
		return items, nil
	case o.unsorted:
		return sortItems(between(start, end), end-start), nil
	}
	items := sortItems(between(0, length), length)
	err := o.weigh(c, items)
	if err != nil {
		return nil, err
	}
	if length >= longSort && o.destination == 0 && !o.getsOtherKeys() && mayFinishUnlocked(c) {
		err = c.Unlocked(func() { o.sortFirst(end, items) })
	} else {
		o.sortFirst(end, items)
	}
	return items[start:end], err
}

func sortItems(elements iter.Seq[[]byte], count int) []sortItem {
	items := make([]sortItem, 0, count)
	for element := range elements {
		items = append(items, sortItem{element: bytes.Clone(element), position: len(items)})
	}
	return items
}

func (o *sortOptions) weigh(c *call, items []sortItem) error {
	// A list may repeat an element any number of times, and those share one copy of its text.
	copies := map[string][]byte{}
	for i := range items {
		item := &items[i]
		weight, found := o.by.follow(c, item.element)
		item.text = item.element
		switch {
		case o.alpha && o.by.isElement:
		case o.alpha && !found:
			item.text = nil
		case o.alpha:
			item.score, item.text = 1, copies[string(item.element)]
			if item.text == nil {
				item.text = bytes.Clone(weight)
				copies[string(item.element)] = item.text
			}
		case found:
			score, isNumber := number.ParseFloat(weight)
			if !isNumber {
				return replyError("ERR One or more scores can't be converted into double")
			}
			item.score = score
		}
	}
	return nil
}

func (o *sortOptions) compare(a, b sortItem) int {
	order := cmp.Compare(a.score, b.score)
	if order == 0 {
		order = bytes.Compare(a.text, b.text)
	}
	if o.descending {
		order = -order
	}
	return cmp.Or(order, a.position-b.position)
}

// sortFirst puts the first count of the items in their places, in O(n log count), and spoils the others.
func (o *sortOptions) sortFirst(count int, items []sortItem) {
	if count == 0 {
		return
	}
	best, culled := items[:0], false
	for _, item := range items {
		if culled && o.compare(item, best[count-1]) > 0 {
			continue
		}
		if len(best) == 2*count {
			slices.SortFunc(best, o.compare)
			best, culled = best[:count], true
		}
		best = append(best, item)
	}
	slices.SortFunc(best, o.compare)
}

// results yields what each GET finds for each item.
func (o *sortOptions) results(c *call, items []sortItem) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for _, item := range items {
			for i := range o.gets {
				if !yield(o.gets[i].follow(c, item.element)) {
					return
				}
			}
		}
	}
}

func (o *sortOptions) reply(c *call, items []sortItem) {
	c.Out.Array(len(items) * len(o.gets))
	for text, found := range o.results(c, items) {
		switch {
		case !c.Out.HasRoom(0) || c.Out.Overflowed:
			return
		case found:
			c.Out.Bulk(text)
		default:
			c.Out.Null()
		}
	}
}

func (o *sortOptions) store(c *call, items []sortItem) error {
	// Patterns can multiply the data many times over. A replica and a log hold whatever the primary did.
	limit := c.Settings().Cap()
	bounded := limit > 0 && (len(o.gets) > 1 || o.getsOtherKeys()) && !c.Tx.Replaying && !c.Engine.Loading()
	list := new(value.List)
	for text, found := range o.results(c, items) {
		if !found {
			text = nil
		}
		list.PushBack(text)
		if bounded && list.Memory() > limit {
			return engine.ErrOOM
		}
	}
	key := c.Key(o.destination)
	err := storeCollection(c, key, "sortstore", list)
	if list.Len() > 0 {
		emitList(c.Tx, c.Args[o.destination], list)
	}
	return err
}

// emitList passes on a whole list, since another server may break ties in another way.
func emitList(tx *keyspace.Tx, name []byte, list *value.List) {
	const itemsPerPush = 1024
	tx.Emit([]byte("DEL"), name)
	push := effect{[]byte("RPUSH"), name}
	for item := range list.All() {
		if len(push) == 2+itemsPerPush {
			tx.Emit(push...)
			push = push[:2]
		}
		push = append(push, item)
	}
	tx.Emit(push...)
}
