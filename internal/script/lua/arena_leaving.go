package lua

import (
	"slices"
	"unsafe"
)

// giveUp is for a run that has grown. What is dead in the arena would keep alive whatever it
// points to, uncounted. So the arena lets go of its objects, and the living move out of its slabs.
func (a *arena) giveUp() {
	if isOpen := a.bytes.end > 0; isOpen && a.givenUp == nil {
		*a = arena{bytes: a.bytes, givenUp: &formerSlabs{extentOf(a.values.items), extentOf(a.nodes.items), extentOf(a.captures.items)}}
	}
}

// formerSlabs knows where they lie, without keeping them alive.
type formerSlabs struct{ values, nodes, captures extent }

type extent struct{ start, size uintptr }

func extentOf[T any](items []T) extent {
	var item T
	return extent{uintptr(unsafe.Pointer(unsafe.SliceData(items))), uintptr(len(items)) * unsafe.Sizeof(item)}
}

// moveOut replaces items that lie in a slab by a copy.
func moveOut[T any](items *[]T, slab extent) {
	e := extentOf(*items)
	switch {
	case e.start < slab.start || e.start+e.size > slab.start+slab.size:
	case e.size == 0:
		*items = nil
	default:
		*items = slices.Clone(*items)
	}
}
