package value

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func checkList(t *testing.T, l *List, want [][]byte) {
	t.Helper()
	if l.Len() != len(want) || !slices.EqualFunc(slices.Collect(l.All()), want, bytes.Equal) {
		t.Fatalf("the list of %d items differs from the model of %d", l.Len(), len(want))
	}
	var prev *chunk
	var footprint int64
	for c := l.head; c != nil; prev, c = c, c.next {
		// The last item's length prefix may pass the limit.
		if c.prev != prev || c.len() == 0 || c.len() > 1 && !c.hasRoom(0, -2) {
			t.Fatalf("a chunk of %d items and %d bytes is wrong or wrongly linked", c.len(), c.end())
		}
		footprint += c.footprint()
	}
	if l.tail != prev || l.chunkBytes != footprint {
		t.Fatalf("wrong tail, or %d bytes counted of %d", l.chunkBytes, footprint)
	}
}

func TestListAgainstASlice(t *testing.T) {
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 0))
		l, model := new(List), [][]byte(nil)
		for range 600 {
			item := bytes.Repeat([]byte{byte(r.IntN(3))}, []int{0, 1, 1, 1, 200, 5000, 9000}[r.IntN(4+int(seed%4))])
			start := r.IntN(len(model) + 1)
			end := start + r.IntN(len(model)-start+1)
			switch op := r.IntN(10); {
			case op < 2:
				for range r.IntN(30) {
					l.PushFront(item)
					model = slices.Insert(model, 0, item)
				}
			case op < 4:
				for range r.IntN(30) {
					l.PushBack(item)
					model = append(model, item)
				}
			case op < 7 && start < len(model):
				if !bytes.Equal(l.At(start), model[start]) || !slices.EqualFunc(slices.Collect(l.Range(start, end)), model[start:end], bytes.Equal) {
					t.Fatalf("seed %d: wrong items from %d to %d", seed, start, end)
				}
				l.Set(start, item)
				model[start] = item
			case op == 7:
				l.Trim(start/8, (len(model)-end)/8)
				model = model[start/8 : len(model)-(len(model)-end)/8]
			case op == 8:
				limit, fromBack, length := r.IntN(40), r.IntN(2) == 0, len(model)
				model = withoutItems(model, item, limit, fromBack)
				if got := l.Remove(item, limit, fromBack); got != length-len(model) {
					t.Fatalf("seed %d: removed %d, want %d", seed, got, length-len(model))
				}
			case r.IntN(10) == 0:
				original := l
				l = l.Clone().(*List)
				original.Remove(item, original.Len(), false)
			}
			checkList(t, l, model)
		}
	}
}

func withoutItems(items [][]byte, unwanted []byte, limit int, fromBack bool) (kept [][]byte) {
	if fromBack {
		slices.Reverse(items)
		defer func() { slices.Reverse(kept) }()
	}
	for _, item := range items {
		if limit > 0 && bytes.Equal(item, unwanted) {
			limit--
		} else {
			kept = append(kept, item)
		}
	}
	return kept
}

func TestListShrinksWhenThinnedOut(t *testing.T) {
	for _, fromBack := range []bool{false, true} {
		l := new(List)
		for i := range 10_000 {
			l.PushBack([]byte{byte(min(i%100, 1))})
		}
		full := l.Memory()
		l.Remove([]byte{1}, l.Len(), fromBack)
		if full > 40_000 || l.Len() != 100 || l.Memory() > full/40 {
			t.Errorf("10000 items took %d bytes, and %d take %d", full, l.Len(), l.Memory())
		}
	}
}
