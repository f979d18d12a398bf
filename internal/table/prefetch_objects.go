package table

import (
	"reflect"

	"github.com/cellserver/cellserver/internal/util/prefetch"
	"github.com/cellserver/cellserver/internal/value"
)

// A Lookup is a call of Find that is soon to come.
type Lookup struct {
	Hash uint64
	// Place is that of the first record whose tag matches, once the bucket has been read.
	Place Place
	// ended means that nothing more is to be loaded for it.
	ended bool

	bucket  uint8    //nolint:unused // in a build that prefetches
	table   *shown   //nolint:unused // likewise
	segment *segment //nolint:unused // likewise
}

// A Hop is one of the waits for memory between a record and its object's contents.
type Hop int

const (
	toBox Hop = iota
	toObject
	toContents
	toEntries // only of a value.Seen
	// Hops is their number.
	Hops
)

// mostContents is the bytes that are asked for, from which the processor goes on by itself.
const mostContents = 256

// Hop starts to load what a hop leads to, and reads only the memory of the earlier ones. Unlike a Prefetcher, it needs the lock.
func (t *Table) Hop(l *Lookup, hop Hop) {
	if l.Place == nowhere {
		buckets, home := t.homeOf(position(l.Hash))
		l.Place = buckets.guess(home, l.Hash)
	}
	if !t.hasRecordAt(l.Place) || !t.at(ref(l.Place)).has(boxed) {
		l.ended = true
		return
	}
	b := &t.boxes[t.at(ref(l.Place)).boxIndex()]
	if hop == toBox {
		prefetch.Whole(b)
		return
	}
	switch object := b.object.(type) {
	case value.Seen:
		hopInSeen(object, hop)
	case value.Filter:
		hopInFilter(object, hop)
		l.ended = hop == toContents
	default:
		hopInCollection(object, hop)
		l.ended = hop == toContents
	}
}

func hopInSeen(filter value.Seen, hop Hop) {
	switch hop {
	case toObject:
		prefetch.Whole(filter.Filter)
	case toContents:
		filter.PrefetchHeads()
	default:
		prefetchContents(filter.FirstBlock())
	}
}

func hopInFilter(filter value.Filter, hop Hop) {
	if hop == toObject {
		prefetch.Whole(filter.Filter)
	} else {
		filter.Prefetch(nil)
	}
}

func hopInCollection(object value.Object, hop Hop) {
	const head = 48 // which has what a collection's commands read first
	if hop != toObject {
		prefetchContents(value.PackedBytes(object))
	} else if pointer := reflect.ValueOf(object); pointer.Kind() == reflect.Pointer {
		prefetch.Span(pointer.Pointer(), head)
	}
}

func prefetchContents(contents []byte) {
	prefetch.Slice(contents[:min(len(contents), mostContents)])
}
