package value

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A dictView reads a dict's slots from the last to the first. An entry that is about to change is set aside for it.
type dictView[V any] struct {
	lock     lockorder.Mutex[lockorder.Leaf] // guards the rest
	pages    [][]dictSlot[V]
	left     uint32        // the slots still to be read
	setAside bitset.BitSet // by slot
	early    []viewedEntry[V]
}

type viewedEntry[V any] struct {
	key   string
	value V
}

func (d *dict[V]) newView(element func(key string, value V) Element) *View {
	v := &dictView[V]{pages: slices.Clone(d.pages), left: d.count}
	d.view = v
	return &View{Len: d.len(), Close: v.close, Elements: func(yield func(Element) bool) {
		var entries []viewedEntry[V]
		for more := true; more; {
			entries, more = v.take(entries[:0])
			for _, e := range entries {
				if !yield(element(e.key, e.value)) {
					return
				}
			}
		}
	}}
}

// preserve must precede a change to an entry's key or value.
func (d *dict[V]) preserve(l link) {
	v := d.view
	if v == nil {
		return
	}
	v.lock.Lock()
	defer v.lock.Unlock()
	switch slot := l - 1; {
	case v.left == 0:
		d.view = nil
	case slot < v.left:
		v.early = v.appendIfUnseen(v.early, slot)
		v.setAside.Set(uint(slot))
	}
}

// take returns the entries that were set aside, and a page's worth of others, in exchange for an empty slice.
func (v *dictView[V]) take(spare []viewedEntry[V]) (entries []viewedEntry[V], more bool) {
	v.lock.Lock()
	defer v.lock.Unlock()
	entries, v.early = v.early, spare
	for range min(v.left, dictPageSlots) {
		v.left--
		entries = v.appendIfUnseen(entries, v.left)
	}
	return entries, v.left > 0
}

func (v *dictView[V]) appendIfUnseen(entries []viewedEntry[V], slot uint32) []viewedEntry[V] {
	if v.setAside.Test(uint(slot)) {
		return entries
	}
	e := &v.pages[slot/dictPageSlots][slot%dictPageSlots]
	return append(entries, viewedEntry[V]{e.key, e.value})
}

func (v *dictView[V]) close() {
	v.lock.Lock()
	defer v.lock.Unlock()
	v.pages, v.left, v.setAside, v.early = nil, 0, bitset.BitSet{}, nil
}
