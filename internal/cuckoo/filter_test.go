package cuckoo

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
)

// headerSize is the length of CF.SCANDUMP's first chunk.
const headerSize = 38

const testLimit = 64 << 20

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustNew(t testing.TB, p Params) *Filter {
	t.Helper()
	f, err := New(p, testLimit)
	check(t, err)
	return f
}

func dump(f *Filter) string {
	var all strings.Builder
	all.Write(f.Header().Bytes())
	for offset := int64(0); offset < f.Slots(); {
		slots, _ := f.SlotsAround(offset)
		all.Write(slots)
		offset += int64(len(slots))
	}
	return all.String()
}

// fullChain is the longest filter, without a free slot.
func fullChain(t testing.TB) *Filter {
	f, err := FromHeader(Header{Items: 4 * MaxSubFilters, Buckets: 2, SubFilters: MaxSubFilters, BucketSize: 2, Iterations: 20, Expansion: 1}, testLimit)
	check(t, err)
	for offset := int64(0); offset < f.Slots(); offset += 4 {
		check(t, f.LoadChunk(offset, []byte("full")))
	}
	return f
}

func TestImpossibleHeaders(t *testing.T) {
	for want, changes := range map[error][]func(*Header){
		ErrInvalid: {
			func(h *Header) { h.SubFilters = 1<<16 + 1 },
			func(h *Header) { h.Expansion = 3 },
			func(h *Header) { h.Buckets = 1 << 63 },
			func(h *Header) { h.SubFilters, h.Expansion = MaxSubFilters, 2 },
			func(h *Header) { h.SubFilters, h.Expansion = 6, MaxExpansion }, // whose last has 2⁷⁶ buckets
		},
		ErrTooLarge: {
			func(h *Header) { h.Buckets = testLimit },
			func(h *Header) { h.SubFilters, h.Buckets = MaxSubFilters, 512 },
		},
	} {
		for _, change := range changes {
			h := Header{Buckets: 2, SubFilters: 1, BucketSize: 2, Iterations: 20, Expansion: 1}
			change(&h)
			if _, err := FromHeader(h, testLimit); !errors.Is(err, want) {
				t.Errorf("%+v gave %v, want %v", h, err, want)
			}
		}
	}
}

func TestAFilterThatCannotGrowStaysAsItWas(t *testing.T) {
	small, item := mustNew(t, Params{Capacity: 64, BucketSize: 2, Iterations: 20, Expansion: 1}), []byte("a")
	for range 4 {
		check(t, small.Add(item, 64))
	}
	for _, c := range []struct {
		f       *Filter
		maxSize int64
		want    error
	}{{small, 2*64 + subFilterOverhead - 1, ErrTooLarge}, {fullChain(t), testLimit, ErrCannotGrow}} {
		before := dump(c.f)
		if err := c.f.Add(item, c.maxSize); !errors.Is(err, c.want) || dump(c.f) != before {
			t.Errorf("got %v, want %v and no change", err, c.want)
		}
	}
	check(t, small.Add(item, 2*64+subFilterOverhead))
}

// This would take minutes if each fingerprint tried every older sub-filter.
func TestCompactingTheLongestChain(t *testing.T) {
	f := fullChain(t)
	memory := f.Memory()
	check(t, f.LoadChunk(4*60000, make([]byte, 4)))
	if !f.Compact() || f.SubFilters() != MaxSubFilters-1 || f.Memory() >= memory {
		t.Errorf("%d sub-filters are left, in %d of %d bytes", f.SubFilters(), f.Memory(), memory)
	}
}

func FuzzHeaderAndChunk(f *testing.F) {
	f.Add(Header{Items: 1, Buckets: 2, SubFilters: 2, BucketSize: 2, Iterations: 20, Expansion: 1}.Bytes(), int64(4), []byte("abcd"))
	f.Add(Header{Buckets: 1, Deletes: 9, SubFilters: 50, BucketSize: 3, Iterations: 1, Expansion: 1}.Bytes(), int64(148), []byte("a\x00"))
	f.Add(Header{Buckets: 64, SubFilters: 3, BucketSize: 1, Iterations: 9, Expansion: 4}.Bytes(), int64(-1), []byte("a"))
	f.Fuzz(func(t *testing.T, header []byte, offset int64, chunk []byte) {
		const limit = 64 << 10
		h, ok := ParseHeader(header)
		filter, err := FromHeader(h, limit)
		if !ok || err != nil {
			return
		}
		empty, view := filter.Clone(), filter.View()
		want := append(bytes.Clone(header), make([]byte, filter.Slots())...)
		if filter.LoadChunk(offset, chunk) == nil {
			copy(want[headerSize+offset:], chunk)
		}
		if dump(filter) != string(want) {
			t.Fatal("the filter is not what was loaded")
		}
		added := filter.Add(chunk, limit) == nil
		filter.Compact()
		if added && !filter.Delete(chunk) || filter.Slots() > limit {
			t.Fatalf("the item is lost, or %d slots are too many", filter.Slots())
		}
		if slots, err := io.ReadAll(view); err != nil || string(header)+string(slots) != dump(empty) {
			t.Fatalf("the view or the copy has changed, %v", err)
		}
	})
}

// BenchmarkSlowest times the calls that hold a key's lock for longest.
func BenchmarkSlowest(b *testing.B) {
	filled := func(p Params, items int) *Filter {
		f := mustNew(b, p)
		for i := range items {
			_ = f.Add([]byte(strconv.Itoa(i)), testLimit) // some are refused
		}
		return f
	}
	item := []byte("item")
	b.Run("refusal-after-65535-iterations", func(b *testing.B) {
		f := filled(Params{Capacity: 1 << 20, BucketSize: 2, Iterations: 20}, 1<<20)
		f.iterations = MaxIterations
		for i := 0; b.Loop(); i++ {
			_ = f.Add([]byte(strconv.Itoa(-i)), testLimit)
		}
	})
	b.Run("compact-two-of-16MB", func(b *testing.B) {
		f := filled(Params{Capacity: 16 << 20, BucketSize: 2, Iterations: 20, Expansion: 1}, 24<<20)
		for b.Loop() {
			f.Compact()
		}
	})
	b.Run("compact-32-of-1MB", func(b *testing.B) {
		f := filled(Params{Capacity: 1 << 20, BucketSize: 2, Iterations: 20, Expansion: 1}, 28<<20)
		for b.Loop() {
			f.Clone().Compact()
		}
	})
	b.Run("grow-and-drop-16MB", func(b *testing.B) {
		f := mustNew(b, Params{Capacity: 16 << 20, BucketSize: 2, Iterations: 20, Expansion: 1})
		for b.Loop() {
			for f.SubFilters() == 1 {
				check(b, f.Add(item, testLimit))
			}
			f.Delete(item)
		}
	})
	chain := fullChain(b)
	b.Run("search-longest-chain", func(b *testing.B) {
		for b.Loop() {
			chain.Exists(item)
		}
	})
	b.Run("compact-longest-chain", func(b *testing.B) {
		for b.Loop() {
			chain.Compact()
		}
	})
}
