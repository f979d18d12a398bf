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
func (t *Table) AppendHop(addresses []uintptr, rec Record, hop Hop) []uintptr {
	if !rec.has(boxed) {
		return addresses
	}
	b := &t.boxes[rec.boxIndex()]
	if hop == toBox {
		return appendLines(addresses, prefetch.Address(b), int(unsafe.Sizeof(*b)))
	}
	if filter, isSeen := b.object.(value.Seen); isSeen {
		return appendSeenHop(addresses, filter, hop)
	}
	switch hop {
	case toEntries:
		return addresses
	case toObject:
		const head = 48 // which has what a collection's commands read first
		if object := reflect.ValueOf(b.object); object.Kind() == reflect.Pointer {
			return appendLines(addresses, object.Pointer(), head)
		}
		return addresses
	}
	contents := value.PackedBytes(b.object)
	return appendLines(addresses, prefetch.Address(unsafe.SliceData(contents)), len(contents))
}

func appendSeenHop(addresses []uintptr, filter value.Seen, hop Hop) []uintptr {
	switch hop {
	case toObject:
		return appendLines(addresses, prefetch.Address(filter.Filter), int(unsafe.Sizeof(*filter.Filter)))
	case toContents:
		return filter.AppendHeads(addresses)
	}
	entries := filter.FirstBlock()
	return appendLines(addresses, prefetch.Address(unsafe.SliceData(entries)), len(entries))
}

// appendLines stops after a few cache lines, from which the processor goes on by itself.
func appendLines(addresses []uintptr, start uintptr, size int) []uintptr {
	const lineSize, most = 64, 4
	for i := range min((int(start%lineSize)+size+lineSize-1)/lineSize, most) {
		addresses = append(addresses, start+uintptr(i)*lineSize)
	}
	return addresses
}
