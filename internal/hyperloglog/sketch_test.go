package hyperloglog

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"testing"
)

func sketchOf(t testing.TB, from, to int, maxSparse int64) Sketch {
	t.Helper()
	s := New()
	for i := from; i < to; i++ {
		var err error
		s, err = s.Add(strconv.AppendInt(nil, int64(i), 10), maxSparse)
		if err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestCountsAreWithinThreeStandardErrors(t *testing.T) {
	const standardError = 0.0081
	for _, size := range []int{0, 1, 10, 1000, 40_000, 1_000_000} {
		count, err := sketchOf(t, 0, size, 3000).Count()
		if err != nil || math.Abs(float64(count)-float64(size)) > 3*standardError*float64(size) {
			t.Errorf("%d elements count as %d, %v", size, count, err)
		}
	}
}

func TestAUnionIsTheSketchOfAllTheElements(t *testing.T) {
	want := sketchOf(t, 0, 3000, 0)
	for _, maxSparse := range []int64{0, 3000, math.MaxInt64} {
		var u Union
		first, second := sketchOf(t, 0, 1000, maxSparse), sketchOf(t, 500, 3000, maxSparse)
		if u.Include(first) != nil || u.Include(second) != nil {
			t.Fatal("a sketch is refused")
		}
		merged, err := u.Onto(first, maxSparse)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := merged.toDense(); !bytes.Equal(got, want) || merged.IsDense() != (maxSparse <= 3000) {
			t.Errorf("with up to %d sparse bytes, the union is another sketch", maxSparse)
		}
	}
}

func TestFullRegistersCountAsTheMost(t *testing.T) {
	for _, rank := range []uint8{rankBits, rankBits + 1, registerMask} {
		var u Union
		copy(u.ranks[:], bytes.Repeat([]byte{rank}, registerCount))
		if got := u.Count(); got != math.MaxInt64 {
			t.Errorf("registers of %d count as %d", rank, got)
		}
	}
}

func FuzzSketch(f *testing.F) {
	sparse := sketchOf(f, 0, 30, 3000)
	for _, seed := range [][]byte{New(), sparse, sparse[:len(sparse)-1], append(New(), 0x7f, 0xff), New()[:headerSize], sketchOf(f, 0, 30, 0)} {
		f.Add(seed, []byte("element"), uint16(100))
	}
	f.Fuzz(func(t *testing.T, text, element []byte, maxSparse uint16) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		var want, got Union
		damage := want.Include(s)
		if count, err := s.Count(); (err == nil) != (damage == nil) || err == nil && count != want.Count() {
			t.Fatalf("alone it counts as %d, %v, and in a union as %d, %v", count, err, want.Count(), damage)
		}
		added, err := slices.Clone(s).Add(element, int64(maxSparse))
		if err == nil && !added.Covers(element) {
			t.Fatal("the element was not added")
		}
		if damage != nil {
			return
		}
		index, rank := locate(element)
		want.ranks[index] = max(want.ranks[index], rank)
		if err != nil || got.Include(added) != nil || got.ranks != want.ranks {
			t.Fatalf("adding changed other registers, or failed: %v", err)
		}
	})
}
