package rdb

import (
	"math"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
)

// The kinds of node in a typeQuicklist2.
const (
	nodePlain    = 1
	nodeListpack = 2
)

// What stands in place of the length of a score in a typeSortedSetText.
const (
	scoreNaN              = 253
	scoreInfinity         = 254
	scoreNegativeInfinity = 255
)

func appendList(dst []byte, list *value.List) []byte {
	dst = appendNumber(dst, uint64(list.Len()))
	for item := range list.All() {
		dst = appendString(dst, item)
	}
	return dst
}

func (d *decoder) list(kind byte) *value.List {
	list := new(value.List)
	if kind == typeListZiplist {
		d.compact(ziplist(), list.PushBack)
		return list
	}
	for range d.elements {
		node := uint64(nodePlain)
		if kind == typeQuicklist2 {
			node = d.number()
		}
		switch {
		case kind == typeQuicklist:
			d.compact(ziplist(), list.PushBack)
		case node == nodeListpack:
			d.compact(listpack(), list.PushBack)
		case node == nodePlain:
			list.PushBack(d.string(&d.first))
		default:
			d.fail("a list has a node of unknown kind %d", node)
		}
	}
	return list
}

func appendSet(dst []byte, set *value.Set) []byte {
	dst = appendNumber(dst, uint64(set.Len()))
	for member := range set.All() {
		dst = appendString(dst, member)
	}
	return dst
}

func (d *decoder) set(kind byte) *value.Set {
	set := new(value.Set)
	add := func(member []byte) {
		isNew := set.Add(member)
		if !isNew {
			d.fail("a set has a member twice")
		}
	}
	switch kind {
	case typeSetIntset:
		d.compact(intset(), add)
	case typeSetListpack:
		d.compact(listpack(), add)
	default:
		for range d.elements {
			add(d.string(&d.first))
		}
	}
	return set
}

func appendHash(dst []byte, hash *value.Hash) []byte {
	dst = appendNumber(dst, uint64(hash.Len()))
	for field, text := range hash.All() {
		dst = appendString(appendString(dst, field), text)
	}
	return dst
}

func (d *decoder) hash(kind byte) *value.Hash {
	hash := new(value.Hash)
	add := func(field, text []byte) {
		isNew := hash.Set(field, text)
		if !isNew {
			d.fail("a hash has a field twice")
		}
	}
	switch kind {
	case typeHashZipmap:
		d.compactPairs(zipmap(), add)
	case typeHashZiplist:
		d.compactPairs(ziplist(), add)
	case typeHashListpack:
		d.compactPairs(listpack(), add)
	default:
		for range d.elements {
			add(d.string(&d.first), d.string(&d.second))
		}
	}
	return hash
}

func appendSortedSet(dst []byte, set *value.SortedSet) []byte {
	dst = appendNumber(dst, uint64(set.Len()))
	for member, score := range set.All() {
		dst = appendDouble(appendString(dst, member), score)
	}
	return dst
}

func (d *decoder) sortedSet(kind byte) *value.SortedSet {
	set := new(value.SortedSet)
	add := func(member []byte, score float64) {
		if math.IsNaN(score) {
			d.fail("a sorted set has a score that is not a number")
			return
		}
		before := set.Len()
		set.Set(member, score)
		if set.Len() == before {
			d.fail("a sorted set has a member twice")
		}
	}
	addText := func(member, score []byte) { add(member, parseScore(score)) }
	switch kind {
	case typeSortedSetZiplist:
		d.compactPairs(ziplist(), addText)
	case typeSortedSetListpack:
		d.compactPairs(listpack(), addText)
	case typeSortedSetText:
		for range d.elements {
			add(d.string(&d.first), d.textScore())
		}
	default:
		for range d.elements {
			add(d.string(&d.first), d.double())
		}
	}
	return set
}

func (d *decoder) textScore() float64 {
	switch size := d.byte(); size {
	case scoreNaN:
		return math.NaN()
	case scoreInfinity:
		return math.Inf(1)
	case scoreNegativeInfinity:
		return math.Inf(-1)
	default:
		return parseScore(d.take(int(size)))
	}
}

// parseScore gives NaN for what is not a number.
func parseScore(text []byte) float64 {
	if score, ok := number.ParseScoreBound(text); ok && len(text) > 0 {
		return score
	}
	return math.NaN()
}

func (d *decoder) compactPairs(format compactFormat, visit func(first, second []byte)) {
	halfway := false
	d.compact(format, func(item []byte) {
		halfway = !halfway
		if halfway {
			d.second = append(d.second[:0], item...)
		} else {
			visit(d.second, item)
		}
	})
	if halfway {
		d.fail("a %s of pairs has an odd number of items", format.name)
	}
}
