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

// object reads any value but a string. If it is of a type that is not served,
// it walks past it and names the type.
func (d *decoder) object(kind byte) (object value.Object, unsupported string) {
	switch kind {
	case typeList, typeListZiplist, typeQuicklist, typeQuicklist2:
		return d.list(kind), ""
	case typeSet, typeSetIntset, typeSetListpack:
		return d.set(kind), ""
	case typeHash, typeHashZipmap, typeHashZiplist, typeHashListpack:
		return d.hash(kind), ""
	case typeSortedSet, typeSortedSetText, typeSortedSetZiplist, typeSortedSetListpack:
		return d.sortedSet(kind), ""
	case typeModule:
		return d.module()
	default:
		return nil, d.skipValue(kind)
	}
}

// isEmpty is true of a collection that no key may hold. Old versions of Redis
// have saved some.
func isEmpty(object value.Object) bool {
	collection, ok := object.(interface{ Len() int })
	return ok && collection.Len() == 0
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

func (d *decoder) set(kind byte) *value.Set {
	set := new(value.Set)
	add := func(member []byte) {
		if !set.Add(member) {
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

func (d *decoder) hash(kind byte) *value.Hash {
	hash := new(value.Hash)
	add := func(field, text []byte) {
		if !hash.Set(field, text) {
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
