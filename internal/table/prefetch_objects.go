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
	// Hops is their number.
	Hops
)

// AppendHop appends the addresses that a hop leads to, and reads only the memory of the earlier ones. Unlike a Prefetcher, it needs the lock.
func (t *Table) AppendHop(addresses []uintptr, rec Record, hop Hop) []uintptr {
	if !rec.has(boxed) {
		return addresses
	}
	b := &t.boxes[rec.boxIndex()]
	switch hop {
	case toBox:
		return appendLines(addresses, prefetch.Address(b), int(unsafe.Sizeof(*b)))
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

// appendLines stops after a few cache lines, from which the processor goes on by itself.
func appendLines(addresses []uintptr, start uintptr, size int) []uintptr {
	const lineSize, most = 64, 4
	for i := range min((int(start%lineSize)+size+lineSize-1)/lineSize, most) {
		addresses = append(addresses, start+uintptr(i)*lineSize)
	}
	return addresses
}
