package value

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/allocation"
)

// These limits on a chunk bound the work of a push or pop. An item that is
// larger has a chunk to itself.
const (
	maxChunkItems = 64
	maxChunkBytes = 8 << 10
)

// A List is a sequence of byte strings, kept as a chain of packed chunks. The
// zero value is empty. Items that it returns are valid until it next changes.
type List struct {
	head, tail *chunk
	count      int
	chunkBytes int64
	view       *listView // nil, or maybe open
	journal    *Journal  // nil unless one follows the list
}

type chunk struct {
	packed     // never empty
	prev, next *chunk
	seenBy     *listView // which will not look at the chunk again
	lent       bool      // a view may be reading the items, or a journal may need them
	journaled  bool      // the list's journal has it
}

func (c *chunk) hasRoom(items, size int) bool {
	return c.len()+items <= maxChunkItems && c.end()+size <= maxChunkBytes
}

func (c *chunk) footprint() int64 { return allocation.Size(int(unsafe.Sizeof(*c))) + c.memory() }

// Type is the reply of TYPE.
func (*List) Type() string { return "list" }

// Encoding is the reply of OBJECT ENCODING.
func (l *List) Encoding() string { return packedOr(l.head == l.tail, "quicklist") }

// Empty reports whether there are no items.
func (l *List) Empty() bool { return l.Len() == 0 }

// Len is the number of items.
func (l *List) Len() int { return l.count }

// Memory is the size of the chunks.
func (l *List) Memory() int64 { return int64(unsafe.Sizeof(*l)) + l.chunkBytes }

// Clone copies the items.
func (l *List) Clone() Object {
	copied := new(List)
	for c := l.head; c != nil; c = c.next {
		copied.linkAfter(copied.tail, c.clone())
	}
	return copied
}

// PushFront adds a copy of item before the first.
func (l *List) PushFront(item []byte) {
	if l.head == nil || !l.head.hasRoom(1, len(item)) {
		l.linkAfter(nil, packed{})
	}
	l.splice(l.head, 0, 0, item)
}

// PushBack adds a copy of item after the last.
func (l *List) PushBack(item []byte) {
	if l.tail == nil || !l.tail.hasRoom(1, len(item)) {
		l.linkAfter(l.tail, packed{})
	}
	l.splice(l.tail, l.tail.end(), 0, item)
}

// At returns the item at an index below Len.
func (l *List) At(index int) []byte {
	c, offset := l.locate(index)
	item, _ := c.at(offset)
	return item
}

// Set replaces the item at an index below Len.
func (l *List) Set(index int, item []byte) {
	c, offset := l.locate(index)
	l.splice(c, offset, 1, item)
	l.merge(c, c.next)
	merged := l.merge(c.prev, c)
	if !merged {
		l.split(c)
	}
}

// All yields the items in order.
func (l *List) All() iter.Seq[[]byte] { return l.Range(0, l.count) }

// Range yields the items from index start up to, but not including, end.
func (l *List) Range(start, end int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if start >= end {
			return
		}
		c, offset := l.locate(start)
		for range end - start {
			if offset == c.end() {
				c, offset = c.next, 0
			}
			item, next := c.at(offset)
			if !yield(item) {
				return
			}
			offset = next
		}
	}
}

// Trim drops so many items from the front and from the back, at most Len in all.
func (l *List) Trim(front, back int) {
	for front > 0 {
		n := min(front, l.head.len())
		l.splice(l.head, 0, n)
		front -= n
	}
	for back > 0 {
		n := min(back, l.tail.len())
		l.splice(l.tail, l.tail.skip(0, l.tail.len()-n), n)
		back -= n
	}
}

// locate walks from the nearer end.
func (l *List) locate(index int) (c *chunk, offset int) {
	if index < l.count/2 {
		for c = l.head; index >= c.len(); c = c.next {
			index -= c.len()
		}
		return c, c.skip(0, index)
	}
	c = l.tail
	for index -= l.count - c.len(); index < 0; index += c.len() {
		c = c.prev
	}
	return c, c.skip(0, index)
}

// splice changes a chunk and keeps the totals. A chunk that it empties is unlinked.
func (l *List) splice(c *chunk, offset, n int, items ...[]byte) {
	l.count += len(items) - n
	l.chunkBytes -= c.footprint()
	l.prepare(c)
	if c.lent {
		c.own(offset, n)
		n = 0
	}
	c.splice(offset, n, items...)
	if c.len() == 0 {
		l.join(c.prev, c.next)
	} else {
		l.chunkBytes += c.footprint()
	}
}

// merge moves a chunk's items into the one before it, if both exist and they fit.
func (l *List) merge(left, right *chunk) bool {
	if left == nil || right == nil || !left.hasRoom(right.len(), right.end()) {
		return false
	}
	l.moveTail(right, 0, left)
	return true
}

// split halves a chunk until each part is within the limits.
func (l *List) split(c *chunk) {
	if c.len() > 1 && !c.hasRoom(0, 0) {
		right := l.linkAfter(c, packed{})
		l.moveTail(c, c.len()/2, right)
		l.split(c)
		l.split(right)
	}
}

// moveTail moves all but a chunk's first keep items to the end of another.
func (l *List) moveTail(from *chunk, keep int, to *chunk) {
	items := slices.AppendSeq(make([][]byte, 0, maxChunkItems), from.all())[keep:]
	l.splice(to, to.end(), 0, items...)
	l.splice(from, from.skip(0, keep), len(items))
}

// linkAfter adds a chunk after prev, or at the front if that is nil.
func (l *List) linkAfter(prev *chunk, items packed) *chunk {
	c, next := &chunk{packed: items, seenBy: l.view}, l.head
	if prev != nil {
		next = prev.next
	}
	l.join(prev, c)
	l.join(c, next)
	l.count += c.len()
	l.chunkBytes += c.footprint()
	return c
}

// join makes two chunks neighbours. nil stands for an end of the list.
func (l *List) join(left, right *chunk) {
	if left == nil {
		l.head = right
	} else {
		l.prepare(left)
		left.next = right
	}
	if right == nil {
		l.tail = left
	} else {
		l.prepare(right)
		right.prev = left
	}
}

// prepare must precede any change to a chunk.
func (l *List) prepare(c *chunk) {
	l.preserve(c)
	if l.journal != nil && !c.journaled {
		l.journal.keepChunk(c)
	}
}
