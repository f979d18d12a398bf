package value

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func hashContents(h *Hash) (order []string, values map[string]string) {
	values = map[string]string{}
	for field, value := range h.All() {
		order, values[string(field)] = append(order, string(field)), string(value)
	}
	return order, values
}

func TestHashAgreesWithAModel(t *testing.T) {
	for seed, tc := range []struct {
		fields, longestValue int
		staysSmall           bool
	}{{5, 3, true}, {512, 64, true}, {1500, 10, false}, {20, 70, false}} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		h, model := new(Hash), map[string]string{}
		var order []string
		for _, addPercent := range []int{95, 50, 5, 80} {
			copied, before := h.Clone().(*Hash), maps.Clone(model)
			for range 2000 {
				field := numbered(r.IntN(tc.fields))
				want, had := model[string(field)]
				if got, found := h.Get(field); string(got) != want || found != had {
					t.Fatalf("%+v: Get(%s) = %q, %v; want %q, %v", tc, field, got, found, want, had)
				}
				if r.IntN(100) < addPercent {
					value := strings.Repeat("k1", tc.longestValue)[:r.IntN(tc.longestValue+1)] // may look like a field
					model[string(field)] = value
					if !had {
						order = append(order, string(field))
					}
					if h.Set(field, []byte(value)) == had {
						t.Fatalf("%+v: Set(%s) is wrong about what was there", tc, field)
					}
					continue
				}
				delete(model, string(field))
				order = slices.DeleteFunc(order, func(f string) bool { return f == string(field) })
				if h.Delete(field) != had {
					t.Fatalf("%+v: Delete(%s) is wrong about what was there", tc, field)
				}
			}
			gotOrder, got := hashContents(h)
			if h.Len() != len(model) || !maps.Equal(got, model) || tc.staysSmall && !slices.Equal(gotOrder, order) {
				t.Fatalf("%+v: got %q, want %q", tc, gotOrder, order)
			}
			if _, got := hashContents(copied); !maps.Equal(got, before) {
				t.Fatalf("%+v: a copy changed", tc)
			}
		}
		if small := h.large == nil; small != tc.staysSmall {
			t.Errorf("%+v: small is %v", tc, small)
		}
	}
}

func TestHashMemoryFollowsItsContents(t *testing.T) {
	const valueSize = 40
	for _, size := range []int{maxPackedFields, 20_000} {
		var h Hash
		for i := range size {
			h.Set(numbered(i), nil)
			h.Set(numbered(i), make([]byte, valueSize))
		}
		if perField := h.Memory() / int64(size); perField < valueSize || perField > 3*valueSize {
			t.Errorf("%d fields take %d bytes each", size, perField)
		}
		for i := range size - 1 {
			h.Delete(numbered(i))
		}
		if h.Memory() > 600 {
			t.Errorf("the last of %d fields takes %d bytes", size, h.Memory())
		}
	}
}
