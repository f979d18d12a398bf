package value

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A changing collection comes with a way to add the nth element, and to make any change.
type changing struct {
	Collection
	add    func(n int)
	change func(r *rand.Rand)
	all    func() []string
}

func nth(n int) []byte { return fmt.Appendf(nil, "element %d", n) }

func describe(e Element) string { return fmt.Sprintf("%s=%s=%v", e.Text, e.Value, e.Score) }

func changingCollections() []changing {
	const span = 3000
	h, s, z, l := new(Hash), new(Set), new(SortedSet), new(List)
	texts := func(all func(func([]byte) bool)) (found []string) {
		for text := range all {
			found = append(found, describe(Element{Text: text}))
		}
		return found
	}
	return []changing{
		{h, func(n int) { h.Set(nth(n), nth(n)) }, func(r *rand.Rand) {
			h.Set(nth(r.IntN(span)), nth(r.Int()))
			h.Delete(nth(r.IntN(span)))
		}, func() (found []string) {
			for field, text := range h.All() {
				found = append(found, describe(Element{Text: field, Value: text}))
			}
			return found
		}},
		{s, func(n int) { s.Add(nth(n)) }, func(r *rand.Rand) {
			s.Add(nth(r.Int()))
			s.Delete(nth(r.IntN(span)))
			s.Pop()
		}, func() []string { return texts(s.All()) }},
		{z, func(n int) { z.Set(nth(n), float64(n)) }, func(r *rand.Rand) {
			z.Set(nth(r.IntN(span)), r.Float64())
			z.Remove(nth(r.IntN(span)))
			z.RemoveRange(0, r.IntN(2))
		}, func() (found []string) {
			for member, score := range z.All() {
				found = append(found, describe(Element{Text: member, Score: score}))
			}
			return found
		}},
		{l, func(n int) { l.PushBack(nth(n)) }, func(r *rand.Rand) {
			l.PushFront(nth(r.IntN(9)))
			l.PushBack(nth(r.IntN(9)))
			l.Set(r.IntN(l.Len()), bytes.Repeat(nth(0), 1+r.IntN(20)/19*1000))
			l.Remove(nth(r.IntN(span)), 1, r.IntN(2) == 0)
			l.Trim(r.IntN(2), r.IntN(2))
		}, func() []string { return texts(l.All()) }},
	}
}

func (c changing) fill(count int) {
	for n := range count {
		c.add(n)
	}
}

// expectMoment reads a view to its end, and calls between after each element.
func (c changing) expectMoment(t *testing.T, view *View, want []string, between func()) {
	defer view.Close()
	var got []string
	for element := range view.Elements {
		got = append(got, describe(element))
		between()
	}
	if c.Type() != "list" {
		slices.Sort(got)
		slices.Sort(want)
	}
	if view.Len != len(want) || !slices.Equal(got, want) {
		t.Errorf("a %s of %d elements shows %d of %d, or others", c.Type(), len(want), len(got), view.Len)
	}
}

func TestAViewKeepsItsMoment(t *testing.T) {
	for _, c := range changingCollections() {
		r := rand.New(rand.NewPCG(1, 2))
		for _, oneIn := range []int{100, 1, 10} {
			c.fill(3000)
			c.View().Close() // as by a snapshot that is given up
			c.expectMoment(t, c.View(), c.all(), func() {
				if r.IntN(oneIn) == 0 && c.Len() > 10 {
					c.change(r)
				}
			})
		}
	}
}

func TestAViewIsReadBesideAWriter(t *testing.T) {
	for _, c := range changingCollections() {
		c.fill(3000)
		view, want := c.View(), c.all()
		var reader sync.WaitGroup
		reader.Go(func() { c.expectMoment(t, view, want, runtime.Gosched) })
		r := rand.New(rand.NewPCG(3, 4))
		for range 1000 {
			c.change(r)
		}
		reader.Wait()
	}
}

func TestAViewAndAChangeCopyLittle(t *testing.T) {
	for _, c := range changingCollections() {
		c.fill(50_000)
		copied := testkit.AllocatedBy(func() {
			defer c.View().Close()
			c.change(rand.New(rand.NewPCG(5, 6)))
		})
		if copied > c.Memory()/20 {
			t.Errorf("%d bytes of a %s of %d", copied, c.Type(), c.Memory())
		}
	}
}
