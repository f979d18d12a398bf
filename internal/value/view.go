package value

import "iter"

// A Collection is an Object of elements.
type Collection interface {
	Object
	Len() int
	// View takes next to no time, and returns nil for a collection in its compact form.
	// It counts as a change, and the last view must have been closed.
	View() *View
}

// A View is a collection as it was at one moment. It shares the collection's memory, and
// keeps only what changes. One goroutine may use it, with no lock, while others use the collection.
type View struct {
	Len int
	// Elements may be ranged over once.
	Elements iter.Seq[Element]
	Close    func()
}

// An Element is an item, a member or a field. Its bytes never change, so they may be kept, and must not be written to.
type Element struct {
	Text  []byte
	Value []byte  // of a hash's field
	Score float64 // of a sorted set's member
}
