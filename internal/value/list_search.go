package value

import (
	"bytes"
	"iter"
	"slices"
)

// Walk yields each item with its index, starting from either end.
func (l *List) Walk(fromBack bool) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		if fromBack {
			l.walkBackward(yield)
			return
		}
		index := 0
		for item := range l.All() {
			if !yield(index, item) {
				return
			}
			index++
		}
	}
}

func (l *List) walkBackward(yield func(int, []byte) bool) {
	index := l.count
	offsets := make([]int, 0, maxChunkItems)
	for c := l.tail; c != nil; c = c.prev {
		offsets = offsets[:0]
		for offset := 0; offset < c.end(); offset = c.skip(offset, 1) {
			offsets = append(offsets, offset)
		}
		for _, offset := range slices.Backward(offsets) {
			index--
			item, _ := c.at(offset)
			if !yield(index, item) {
				return
			}
		}
	}
}

// Insert adds a copy of item before or after the first that equals pivot, and reports whether there is one.
func (l *List) Insert(pivot, item []byte, after bool) bool {
	for c := l.head; c != nil; c = c.next {
		offset, found := c.find(pivot, 1)
		if !found {
			continue
		}
		if after {
			offset = c.skip(offset, 1)
		}
		l.splice(c, offset, 0, item)
		l.split(c)
		return true
	}
	return false
}

// Remove drops up to limit items that equal item, starting from either end.
func (l *List) Remove(item []byte, limit int, fromBack bool) (removed int) {
	c := l.head
	if fromBack {
		c = l.tail
	}
	// The chunk after the last removal is visited too, since it may now merge.
	for done := false; c != nil && !done; {
		done = removed == limit
		behind, ahead := c.prev, c.next
		if fromBack {
			behind, ahead = ahead, behind
		}
		removed += l.removeIn(c, item, limit-removed, fromBack)
		switch {
		case removed == 0 || c.len() == 0:
		case fromBack:
			l.merge(c, behind)
		default:
			l.merge(behind, c)
		}
		c = ahead
	}
	return removed
}

func (l *List) removeIn(c *chunk, unwanted []byte, limit int, fromBack bool) int {
	offsets := make([]int, 0, maxChunkItems)
	for offset := 0; offset < c.end(); {
		item, next := c.at(offset)
		if bytes.Equal(item, unwanted) {
			offsets = append(offsets, offset)
		}
		offset = next
	}
	if spared := len(offsets) - limit; spared > 0 && fromBack {
		offsets = offsets[spared:]
	} else if spared > 0 {
		offsets = offsets[:limit]
	}
	for _, offset := range slices.Backward(offsets) {
		l.splice(c, offset, 1)
	}
	return len(offsets)
}
