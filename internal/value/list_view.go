package value

import (
	"slices"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A listView follows a list's chunks as they were. A chunk that is about to change leaves it a copy of its head.
type listView struct {
	lock      lockorder.Mutex[lockorder.Leaf] // guards the fields below it, and the marks of each chunk
	next      *chunk                          // nil at the end
	originals map[*chunk]viewedChunk          // nil once closed
}

type viewedChunk struct {
	items packed
	next  *chunk
}

// View is described at [Collection].
func (l *List) View() *View {
	v := &listView{next: l.head, originals: map[*chunk]viewedChunk{}}
	l.view = v
	return &View{Len: l.count, Close: v.close, Elements: func(yield func(Element) bool) {
		for items := v.take(); items.len() > 0; items = v.take() {
			for item := range items.all() {
				if !yield(Element{Text: item}) {
					return
				}
			}
		}
	}}
}

// preserve must precede a change to a chunk's items, or to which chunk follows it.
func (l *List) preserve(c *chunk) {
	v := l.view
	if v == nil {
		return
	}
	v.lock.Lock()
	defer v.lock.Unlock()
	switch {
	case v.originals == nil:
		l.view = nil
	case c.seenBy != v:
		v.originals[c] = v.borrow(c)
	}
}

func (v *listView) borrow(c *chunk) viewedChunk {
	c.seenBy, c.lent = v, true
	return viewedChunk{c.packed, c.next}
}

// own gives a chunk bytes that no view reads. It leaves out n items from offset on, since one may be huge.
func (c *chunk) own(offset, n int) {
	c.data = slices.Concat(c.data[:offset], c.data[c.skip(offset, n):])
	c.count -= n
	c.lent = false
}

// take returns the items of the next chunk, which will not change, or none at the end.
func (v *listView) take() packed {
	v.lock.Lock()
	defer v.lock.Unlock()
	c := v.next
	if c == nil {
		return packed{}
	}
	original, hasChanged := v.originals[c]
	if hasChanged {
		delete(v.originals, c)
	} else {
		original = v.borrow(c)
	}
	v.next = original.next
	return original.items
}

func (v *listView) close() {
	v.lock.Lock()
	defer v.lock.Unlock()
	v.next, v.originals = nil, nil
}
