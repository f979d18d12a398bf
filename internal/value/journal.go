package value

import (
	"slices"
	"unsafe"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/cuckoo"
	"github.com/cellserver/cellserver/internal/seen"
	"github.com/cellserver/cellserver/internal/util/reuse"
)

// A Journal can put values back as they were, in the same order and form. It copies a compact value
// whole, and has a large one tell it of each change. Its memory is used again after Undo or Forget.
// The zero value is empty.
//
// A view of a value may be open, but none may be made while the value is followed.
type Journal struct {
	spans []span
	room  []byte // holds the spans' copies
	size  int    // not counting the dicts' steps

	hashes     copies[Hash]
	sets       copies[Set]
	sortedSets copies[SortedSet]
	lists      copies[List]
	chunks     copies[chunk]
	filters    copies[bloom.Filter]
	cuckoos    copies[cuckoo.Filter]
	seen       copies[seen.Filter]

	fields  dictJournal[string]
	members dictJournal[struct{}]
	scores  dictJournal[float64]
}

// A span is some bytes, and what they were.
type span struct{ place, was []byte }

// copies are variables, and what each was.
type copies[T any] []copyOf[T]

type copyOf[T any] struct {
	place *T
	was   T
}

// lacks looks only at the latest copies. A second one does no harm, since the first is put back last.
func (c copies[T]) lacks(place *T) bool {
	const recent = 8
	for i := max(len(c)-recent, 0); i < len(c); i++ {
		if c[i].place == place {
			return false
		}
	}
	return true
}

func (c *copies[T]) add(j *Journal, place, was *T) {
	*c = append(*c, copyOf[T]{place, *was})
	j.size += int(unsafe.Sizeof(copyOf[T]{}))
}

func (c copies[T]) undo() {
	for _, copied := range slices.Backward(c) {
		*copied.place = copied.was
	}
}

const (
	// MaxJournalSize is the size past which a journal should be asked to follow no more.
	MaxJournalSize = 4 << 20
	// A filter cannot tell of its changes, so only one that is quick to copy can be followed.
	maxCopiedFilter = 16 << 10
)

// Size is about the bytes that the journal holds on to.
func (j *Journal) Size() int { return j.size + j.fields.size + j.members.size + j.scores.size }

// KeepBytes has Undo put back what place holds now.
func (j *Journal) KeepBytes(place []byte) {
	if len(place) == 0 {
		return
	}
	start := len(j.room)
	j.room = append(j.room, place...)
	j.spans = append(j.spans, span{place, j.room[start:]})
	j.size += int(unsafe.Sizeof(span{})) + len(place)
}

// CanFollow reports whether [Journal.Follow] works for an object.
func CanFollow(object Object) bool {
	switch o := object.(type) {
	case *Hash, *Set, *SortedSet, *List:
		return true
	case Seen:
		return o.Memory() <= maxCopiedFilter
	case Cuckoo:
		return o.Size() <= maxCopiedFilter
	case Filter:
		return o.Size() <= maxCopiedFilter
	}
	return false
}

// Follow has Undo take back every later change of an object, if it can. It is cheap to repeat.
func (j *Journal) Follow(object Object) {
	switch o := object.(type) {
	case *Hash:
		if j.hashes.lacks(o) {
			j.hashes.add(j, o, o)
			j.KeepBytes(o.small.data)
			j.fields.follow(o.large)
		}
	case *Set:
		if j.sets.lacks(o) {
			j.sets.add(j, o, o)
			j.KeepBytes(o.small.data)
			j.KeepBytes(bytesOfIntegers(o.integers))
			j.members.follow(o.large)
		}
	case *SortedSet:
		if j.sortedSets.lacks(o) {
			j.sortedSets.add(j, o, o)
			j.KeepBytes(o.small.data)
			if o.large != nil {
				j.scores.follow(o.large.scores)
			}
		}
	case *List:
		if o.journal == nil {
			j.lists.add(j, o, o)
			o.journal = j
		}
	case Filter:
		followByCopy(j, &j.filters, o, o.Filter, o.Filter.Clone)
	case Cuckoo:
		followByCopy(j, &j.cuckoos, o, o.Filter, o.Filter.Clone)
	case Seen:
		followByCopy(j, &j.seen, o, o.Filter, o.Filter.Clone)
	}
}

func followByCopy[T any](j *Journal, kept *copies[T], object Object, place *T, clone func() *T) {
	if CanFollow(object) && kept.lacks(place) {
		kept.add(j, place, clone())
		j.size += int(object.Memory())
	}
}

func bytesOfIntegers(integers []int64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(integers))), 8*len(integers))
}

// keepChunk must precede any change to a chunk, and follow [List.preserve], after which a view leaves its marks alone.
func (j *Journal) keepChunk(c *chunk) {
	j.chunks.add(j, c, c)
	c.journaled = true
	if c.end() > maxChunkBytes || j.size > MaxJournalSize {
		c.lent = true // so a huge item, or much of a long list, can go without being copied
	}
	if !c.lent {
		j.KeepBytes(c.data)
	}
}

// Undo puts everything back, and empties the journal.
func (j *Journal) Undo() {
	for _, s := range slices.Backward(j.spans) {
		copy(s.place, s.was)
	}
	j.fields.undo((*dict[string]).revert)
	j.members.undo((*dict[struct{}]).revert)
	j.undoScores()
	j.hashes.undo()
	j.sets.undo()
	j.sortedSets.undo()
	j.lists.undo()
	j.chunks.undo()
	j.filters.undo()
	j.cuckoos.undo()
	j.seen.undo()
	j.Forget()
}

// undoScores goes through the trees, whose order follows from their scores.
func (j *Journal) undoScores() {
	trees := map[*dict[float64]]*scoreTree{}
	for _, z := range j.sortedSets {
		if tree := z.was.large; tree != nil {
			trees[tree.scores] = tree
		}
	}
	j.scores.undo(func(scores *dict[float64], was formerEntry[float64]) { trees[scores].revert(was) })
}

// Forget lets the changes stand, and empties the journal.
func (j *Journal) Forget() {
	if j.size == 0 {
		return
	}
	for i := range j.lists {
		j.lists[i].place.journal = nil
	}
	for i := range j.chunks {
		j.chunks[i].place.journaled = false
	}
	j.fields.forget()
	j.members.forget()
	j.scores.forget()
	reuse.Empty(&j.spans)
	reuse.Empty(&j.hashes)
	reuse.Empty(&j.sets)
	reuse.Empty(&j.sortedSets)
	reuse.Empty(&j.lists)
	reuse.Empty(&j.chunks)
	reuse.Empty(&j.filters)
	reuse.Empty(&j.cuckoos)
	reuse.Empty(&j.seen)
	j.room, j.size = j.room[:0], 0
}
