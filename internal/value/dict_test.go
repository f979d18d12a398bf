package value

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func numbered(i int) []byte { return strconv.AppendInt([]byte("k"), int64(i), 10) }

func TestDictAgreesWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	d, model := newDict[int](), map[string]int{}
	for phase, addPercent := range []int{90, 50, 5, 70, 0} {
		copied, before := d.clone(), maps.Clone(model)
		for step := range 10_000 {
			key := numbered(r.IntN(1500))
			want, had := model[string(key)]
			if got, found := d.get(key); got != want || found != had {
				t.Fatalf("get(%s) = %d, %v; want %d, %v", key, got, found, want, had)
			}
			if r.IntN(100) < addPercent {
				model[string(key)] = step
				if d.set(key, step) == had {
					t.Fatalf("set(%s) is wrong about what was there", key)
				}
			} else if had {
				delete(model, string(key))
				if got, found := d.delete(key); got != want || !found {
					t.Fatalf("delete(%s) = %d, %v; want %d", key, got, found, want)
				}
			}
		}
		if d.len() != len(model) || !maps.Equal(maps.Collect(d.all()), model) || !maps.Equal(maps.Collect(copied.all()), before) {
			t.Fatalf("phase %d: the dict or its earlier copy is wrong", phase)
		}
	}
}

func TestDictChainsStayShort(t *testing.T) {
	d := newDict[int]()
	for i := range 50_000 {
		d.set(numbered(i), i)
	}
	for i := range d.count {
		length := 0
		for l := d.slot(i).bucket; l != 0; l = d.entry(l).next {
			length++
		}
		if length > 24 {
			t.Fatalf("bucket %d has %d entries", i, length)
		}
	}
}

func TestDictScanMissesNothingThatStays(t *testing.T) {
	const size, count = 2000, 7
	for seed, addPercent := range []int{0, 20, 50, 100} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		d, unseen := newDict[int](), map[string]bool{}
		for i := range size {
			d.set(numbered(i), i)
			unseen[string(numbered(i))] = true
		}
		for cursor, calls := uint64(0), 0; calls == 0 || cursor != 0; calls++ {
			visited := 0
			cursor = d.scan(cursor, count, func(key string, _ int) {
				delete(unseen, key)
				visited++
			})
			if visited > count || calls > size/count {
				t.Fatalf("call %d visits %d entries", calls, visited)
			}
			for range 30 {
				if r.IntN(100) < addPercent {
					d.set(numbered(r.IntN(10*size)), 0)
				} else {
					key := numbered(r.IntN(size))
					d.delete(key)
					delete(unseen, string(key))
				}
			}
		}
		if len(unseen) > 0 {
			t.Errorf("with %d%% insertions, %d entries were missed", addPercent, len(unseen))
		}
	}
}

func TestPackedAgreesWithASlice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	var p packed
	var model [][]byte
	for step := range 3000 {
		at := r.IntN(len(model) + 1)
		removed := r.IntN(min(len(model)-at, 3) + 1)
		items := make([][]byte, r.IntN(3))
		for i := range items {
			length := []int{0, 1, 5, 127, 128, 20_000}[r.IntN(6)]
			items[i] = []byte(strings.Repeat(string(rune('a'+step%26)), length))
		}
		p.splice(p.skip(0, at), removed, items...)
		model = slices.Replace(model, at, at+removed, items...)
		if p.len() != len(model) || !slices.EqualFunc(slices.Collect(p.all()), model, slices.Equal) {
			t.Fatalf("step %d: the items differ", step)
		}
		if p.memory() > 3*int64(p.end()+8) {
			t.Fatalf("step %d: %d bytes hold %d", step, p.memory(), p.end())
		}
	}
}
