package bloom

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

const roomy = 1 << 30

func mustNew(t testing.TB, p Params) *Filter {
	t.Helper()
	f, err := New(p, roomy)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// fill adds the numbers below n and stops at the first error.
func fill(f *Filter, n int, maxSize int64) error {
	for i := range n {
		if _, err := f.Add([]byte(strconv.Itoa(i)), maxSize); err != nil {
			return err
		}
	}
	return nil
}

// allBits reads a filter in chunks of the given length.
func allBits(f *Filter, chunkLength int) (data []byte) {
	for {
		before := len(data)
		data = f.AppendChunk(data, int64(before), chunkLength)
		if len(data) == before {
			return data
		}
	}
}

func TestNewRefuses(t *testing.T) {
	for _, c := range []struct {
		params  Params
		maxSize int64
		want    error
	}{
		{Params{0, 100, 2, false}, roomy, ErrInvalid},
		{Params{1, 100, 2, false}, roomy, ErrInvalid},
		{Params{math.NaN(), 100, 2, false}, roomy, ErrInvalid},
		{Params{math.SmallestNonzeroFloat64, 100, 2, false}, roomy, ErrInvalid},
		{Params{math.SmallestNonzeroFloat64, 100, 2, true}, roomy, nil},
		{Params{0.01, 0, 2, false}, roomy, ErrInvalid},
		{Params{0.01, 100, 2, false}, 240, nil},
		{Params{0.01, 100, 2, false}, 239, ErrTooLarge},
		{Params{0.01, 100, 2, false}, math.MinInt64, ErrTooLarge},
		{Params{1e-300, 1 << 30, 2, false}, roomy, ErrTooLarge},
		{Params{1e-300, math.MaxInt64, 2, false}, math.MaxInt64, ErrTooLarge},
	} {
		if _, err := New(c.params, c.maxSize); !errors.Is(err, c.want) {
			t.Errorf("New(%v, %d): %v, want %v", c.params, c.maxSize, err, c.want)
		}
	}
}

func TestRefusedGrowthChangesNothing(t *testing.T) {
	vast := mustNew(t, Params{0.01, 1, 4, false})
	vast.newest().Capacity, vast.newest().Count = 1<<62, 1<<62
	vast.capacity, vast.count = 1<<62, 1<<62
	for name, c := range map[string]struct {
		filter *Filter
		want   error
	}{
		"size limit":           {mustNew(t, Params{0.01, 10, 32768, false}), ErrTooLarge},
		"error rate underflow": {mustNew(t, Params{1e-322, 1, 1, false}), ErrCannotGrow},
		"capacity overflow":    {vast, ErrCannotGrow},
		"non-scaling":          {mustNew(t, Params{0.01, 10, 2, true}), ErrFull},
	} {
		f := c.filter
		if err := fill(f, 100, 10_000); !errors.Is(err, c.want) {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
		before := append(f.Header(), allBits(f, 64)...)
		if _, err := f.Add([]byte("more"), 10_000); !errors.Is(err, c.want) {
			t.Errorf("%s, again: %v, want %v", name, err, c.want)
		}
		if !bytes.Equal(before, append(f.Header(), allBits(f, 64)...)) {
			t.Errorf("%s: the filter changed", name)
		}
	}
}

func TestLongestChainReloads(t *testing.T) {
	f := mustNew(t, Params{0.25, 1, 1, false})
	if err := fill(f, 100_000, roomy); !errors.Is(err, ErrCannotGrow) {
		t.Fatal(err)
	}
	if _, err := FromHeader(f.Header(), f.Size()); err != nil || len(f.layers) < 1070 {
		t.Errorf("%d layers: %v", len(f.layers), err)
	}
}

func TestCloneIsIndependent(t *testing.T) {
	f := mustNew(t, Params{0.001, 10, 2, false})
	_ = fill(f, 15, roomy)
	header, bits := f.Header(), allBits(f, 64)
	clone := f.Clone()
	if !bytes.Equal(clone.Header(), header) || !bytes.Equal(allBits(clone, 64), bits) {
		t.Error("the clone differs")
	}
	_ = fill(clone, 100, roomy)
	if !bytes.Equal(f.Header(), header) || !bytes.Equal(allBits(f, 64), bits) {
		t.Error("adding to the clone changed the original")
	}
}

func TestAddAndExistsDoNotAllocate(t *testing.T) {
	f := mustNew(t, Params{0.001, 1000, 2, false})
	item := make([]byte, 20)
	allocations := testing.AllocsPerRun(200, func() {
		item[0]++
		if _, err := f.Add(item, roomy); err != nil || !f.Exists(item) {
			t.Error("not added:", err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestPositionIsTheRemainder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		size := max(random.Uint64N(maxLayerBits)>>random.IntN(60)&^63, 64)
		l := layer{reciprocal: math.MaxUint64 / size, Layer: Layer{Bits: size}}
		multiple := random.Uint64() / size * size
		for _, x := range []uint64{0, multiple - 1, multiple, random.Uint64(), math.MaxUint64} {
			if got := l.position(x); got != x%size {
				t.Fatalf("%d mod %d = %d", x, size, got)
			}
		}
	}
}

func BenchmarkNewDefault(b *testing.B) {
	for b.Loop() {
		mustNew(b, Params{0.01, 100, 2, false})
	}
}

func BenchmarkTenMillion(b *testing.B) {
	const capacity = 10_000_000
	f := mustNew(b, Params{0.001, capacity, 2, false})
	buffer := []byte("item:0000........")
	item := func(i int) []byte {
		binary.LittleEndian.PutUint64(buffer[9:], uint64(i))
		return buffer
	}
	for i := range capacity * 9 / 10 {
		_, _ = f.Add(item(i), roomy)
	}
	for _, c := range []struct {
		name string
		call func(i int)
	}{
		{"present", func(i int) { f.Exists(item(i)) }},
		{"absent", func(i int) { f.Exists(item(capacity + i)) }},
		{"add", func(i int) { _, _ = f.Add(item(i), roomy) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				c.call(i % (capacity * 9 / 10))
			}
		})
	}
}
