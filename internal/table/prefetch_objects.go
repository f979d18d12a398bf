//go:build (amd64 || arm64) && !portable && !race

package table

import (
	"reflect"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/prefetch"
	"github.com/cellserver/cellserver/internal/value"
)

// AddHop notes the memory that a hop leads to, and reports whether the batch has any so far.
// It reads only the memory of the earlier hops. Unlike the rest of a Prefetcher, it needs t's lock.
func (p *Prefetcher) AddHop(t *Table, hint *Hint, hop Hop) (found bool) {
	if hint.Place == nowhere {
		buckets, home := t.homeOf(position(hint.Hash))
		hint.Place = buckets.guess(home, hint.Hash)
	}
	if t.hasRecordAt(hint.Place) {
		if rec := t.at(ref(hint.Place)); rec.has(boxed) {
			p.addBoxHop(&t.boxes[rec.boxIndex()], hop)
		}
	}
	return len(p.addresses) > 0
}

func (p *Prefetcher) addBoxHop(b *box, hop Hop) {
	if hop == toBox {
		p.addLines(prefetch.Address(b), int(unsafe.Sizeof(*b)))
		return
	}
	switch object := b.object.(type) {
	case value.Seen:
		p.addSeenHop(object, hop)
	case value.Filter:
		const tinyFilter = 320 // bytes, with its bits
		if start := prefetch.Address(object.Filter); hop == toObject {
			p.addresses = append(p.addresses, start)
			p.noteMiddles(start, start+tinyFilter)
		}
	default:
		p.addCollectionHop(object, hop)
	}
}

func (p *Prefetcher) addSeenHop(filter value.Seen, hop Hop) {
	switch hop {
	case toObject:
		p.addLines(prefetch.Address(filter.Filter), int(unsafe.Sizeof(*filter.Filter)))
	case toContents:
		p.addresses = filter.AppendHeads(p.addresses)
	default:
		p.addBytes(filter.FirstBlock())
	}
}

func (p *Prefetcher) addCollectionHop(object value.Object, hop Hop) {
	const head = 48 // which has what a collection's commands read first
	switch pointer := reflect.ValueOf(object); {
	case hop == toObject && pointer.Kind() == reflect.Pointer:
		p.addLines(pointer.Pointer(), head)
	case hop == toContents:
		p.addBytes(value.PackedBytes(object))
	}
}

func (p *Prefetcher) addBytes(data []byte) {
	p.addLines(prefetch.Address(unsafe.SliceData(data)), len(data))
}

// addLines stops after a few cache lines, from which the processor goes on by itself.
func (p *Prefetcher) addLines(start uintptr, size int) {
	const most = 4
	for i := range min((int(start%lineSize)+size+lineSize-1)/lineSize, most) {
		p.addresses = append(p.addresses, start+uintptr(i)*lineSize)
	}
}
