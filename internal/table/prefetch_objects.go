package table

import (
	"reflect"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/prefetch"
	"github.com/cellserver/cellserver/internal/value"
)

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

// AppendHop appends the addresses that a hop leads to, and reads only the memory of the earlier ones. Unlike a Prefetcher, it needs the lock.
func (t *Table) AppendHop(addresses []uintptr, hint *Hint, hop Hop) []uintptr {
	if hint.Place == nowhere {
		buckets, home := t.homeOf(position(hint.Hash))
		hint.Place = buckets.guess(home, hint.Hash)
	}
	if !t.hasRecordAt(hint.Place) {
		return addresses
	}
	rec := t.at(ref(hint.Place))
	if !rec.has(boxed) {
		return addresses
	}
	b := &t.boxes[rec.boxIndex()]
	if hop == toBox {
		return appendWhole(addresses, b)
	}
	switch object := b.object.(type) {
	case value.Seen:
		return appendSeenHop(addresses, object, hop)
	case value.Filter:
		if hop == toObject {
			return appendLines(addresses, prefetch.Address(object.Filter), mostLines*64) // a tiny filter's bits follow it
		}
		return addresses
	}
	return appendCollectionHop(addresses, b.object, hop)
}

func appendCollectionHop(addresses []uintptr, object value.Object, hop Hop) []uintptr {
	const head = 48 // which has what a collection's commands read first
	switch pointer := reflect.ValueOf(object); {
	case hop == toObject && pointer.Kind() == reflect.Pointer:
		return appendLines(addresses, pointer.Pointer(), head)
	case hop == toContents:
		contents := value.PackedBytes(object)
		return appendLines(addresses, prefetch.Address(unsafe.SliceData(contents)), len(contents))
	}
	return addresses
}

func appendWhole[T any](addresses []uintptr, p *T) []uintptr {
	return appendLines(addresses, prefetch.Address(p), int(unsafe.Sizeof(*p)))
}

func appendSeenHop(addresses []uintptr, filter value.Seen, hop Hop) []uintptr {
	switch hop {
	case toObject:
		return appendWhole(addresses, filter.Filter)
	case toContents:
		return filter.AppendHeads(addresses)
	}
	entries := filter.FirstBlock()
	return appendLines(addresses, prefetch.Address(unsafe.SliceData(entries)), len(entries))
}

// After mostLines, the processor goes on by itself.
const mostLines = 5

func appendLines(addresses []uintptr, start uintptr, size int) []uintptr {
	const lineSize = 64
	for i := range min((int(start%lineSize)+size+lineSize-1)/lineSize, mostLines) {
		addresses = append(addresses, start+uintptr(i)*lineSize)
	}
	return addresses
}
