package value

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"unsafe"
)

// formOf is all that a client can learn of a collection, with the order of a scan.
func formOf(c changing) []string {
	form := append(c.all(), fmt.Sprint(c.Len(), c.Encoding(), c.Memory()))
	switch o := c.Collection.(type) {
	case *SortedSet:
		o.Scan(0, 1<<30, func(member []byte, score float64) { form = append(form, fmt.Sprint(string(member), score)) })
	case *List:
		for _, item := range o.Walk(true) {
			form = append(form, string(item))
		}
	}
	return form
}

// changeIfAny is for a collection that may have become too short for its change.
func (c changing) changeIfAny(r *rand.Rand) {
	if c.Len() < 3 || r.IntN(3) == 0 {
		c.add(r.IntN(3000))
	} else {
		c.change(r)
	}
}

func TestAJournalPutsACollectionBackExactly(t *testing.T) {
	for _, size := range []int{1, 5, 127, 128, 129, 257, 512, 513, 1500} {
		for _, c := range changingCollections() {
			r, j := rand.New(rand.NewPCG(7, uint64(size))), new(Journal)
			c.fill(size)
			for round := range 12 {
				before := formOf(c)
				for range 1 + r.IntN(1<<r.IntN(9)) {
					j.Follow(c.Collection)
					c.changeIfAny(r)
				}
				if round%4 == 3 && !c.Empty() {
					j.Forget()
					continue
				}
				j.Undo()
				if !slices.Equal(formOf(c), before) {
					t.Fatalf("a %s of %d differs after round %d", c.Type(), size, round)
				}
			}
		}
	}
}

func TestAJournalPutsBackASetOfIntegers(t *testing.T) {
	for _, added := range []string{"-1", "text", string(make([]byte, 100))} {
		s, j := new(Set), new(Journal)
		for n := range 5 {
			s.Add(strconv.AppendInt(nil, int64(n), 10))
		}
		j.Follow(s)
		s.Delete([]byte("2"))
		s.Add([]byte(added))
		j.Undo()
		if !slices.Equal(s.integers, []int64{0, 1, 2, 3, 4}) || s.Len() != 5 {
			t.Errorf("after adding %q: %v", added, s.integers)
		}
	}
}

func TestAJournalUndoesBesideTheReaderOfAView(t *testing.T) {
	for _, c := range changingCollections() {
		c.fill(3000)
		view, want := c.View(), c.all()
		var reader sync.WaitGroup
		reader.Go(func() { c.expectMoment(t, view, want, runtime.Gosched) })
		r, j := rand.New(rand.NewPCG(8, 9)), new(Journal)
		for round := range 300 {
			j.Follow(c.Collection)
			for range 5 {
				c.change(r)
			}
			runtime.Gosched()
			if round%3 == 2 {
				j.Forget()
			} else {
				j.Undo()
			}
		}
		reader.Wait()
	}
}

func TestAJournalGrowsByWhatChanges(t *testing.T) {
	for _, c := range changingCollections() {
		j := new(Journal)
		c.fill(20_000)
		j.Follow(c.Collection)
		c.change(rand.New(rand.NewPCG(5, 6)))
		if j.Size() == 0 || j.Size() > 16<<10 {
			t.Errorf("%d bytes for a %s", j.Size(), c.Type())
		}
	}
}

func TestAJournalDoesNotCopyAllThatALongListLoses(t *testing.T) {
	for _, length := range []int{maxChunkBytes / 2, 2 * MaxJournalSize} {
		l, j, item := new(List), new(Journal), bytes.Repeat([]byte{'x'}, length)
		count := 12 * MaxJournalSize / length
		for range count {
			l.PushBack(item)
		}
		j.Follow(l)
		l.Set(0, nil)
		l.Trim(l.Len(), 0)
		if j.Size() > 2*MaxJournalSize {
			t.Errorf("%d bytes for items of %d", j.Size(), length)
		}
		j.Undo()
		if l.Len() != count || !bytes.Equal(l.At(0), item) || !bytes.Equal(l.At(count-1), item) {
			t.Errorf("items of %d bytes are not back", length)
		}
	}
}

func TestAForgottenCollectionIsNoLongerFollowed(t *testing.T) {
	for _, c := range changingCollections() {
		r, j := rand.New(rand.NewPCG(1, 1)), new(Journal)
		c.fill(1000)
		j.Follow(c.Collection)
		c.change(r)
		j.Forget()
		c.change(r)
		want := formOf(c)
		j.Undo()
		if !slices.Equal(formOf(c), want) {
			t.Errorf("a %s was put back", c.Type())
		}
	}
}

func TestBeingFollowableTakesNoMemory(t *testing.T) {
	for name, c := range map[string]struct{ size, most uintptr }{
		"list": {unsafe.Sizeof(List{}), 48}, "chunk": {unsafe.Sizeof(chunk{}), 64}, "dict": {unsafe.Sizeof(dict[string]{}), 64},
	} {
		if c.size > c.most {
			t.Errorf("a %s has %d bytes", name, c.size)
		}
	}
}
