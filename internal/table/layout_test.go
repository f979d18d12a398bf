package table

import (
	"fmt"
	"slices"
	"testing"
)

func TestEverySizeOfRecordHasASlabAndFindsItsPage(t *testing.T) {
	sizes := map[int]bool{}
	room, filler := make([]byte, maxRecordSize), make([]byte, maxRecordSize)
	for length := range maxRecordSize {
		sizes[len(encode(room, filler[:length], &Entry{FullAt: 1}).data)] = true
		sizes[len(encode(room, nil, &Entry{Text: filler[:length]}).data)] = true
	}
	if len(sizes) > ref(nowhere).slab() {
		t.Errorf("%d sizes do not fit in a ref", len(sizes))
	}
	for size := range sizes {
		s := newSlab(size)
		lastStart := (1<<numberBits - 1) / s.perPage() * s.perPage()
		for _, number := range []int{0, s.perPage() - 1, s.perPage(), lastStart - 1, lastStart, 1<<numberBits - 1} {
			if page, offset := s.locate(makeRef(3, number)); page != number/s.perPage() || offset != number%s.perPage()*size {
				t.Errorf("record %d of %d bytes is on page %d at %d", number, size, page, offset)
			}
		}
	}
}

func TestALimiterTakesAboutTheSameAtAnyNumberOfKeys(t *testing.T) {
	c := newChecked(t)
	for n := 1; n <= 45_000; n++ {
		c.set(fmt.Sprintf("benchmark:id:%08d", n), Entry{FullAt: 1})
		if each := float64(c.held.frame) / float64(n); n >= 20_000 && each > 45 {
			t.Fatalf("%.1f bytes each at %d keys", each, n)
		}
	}
}

func TestAMissReadsFewBucketsAtAnyNumberOfKeys(t *testing.T) {
	const tables = 8 // whose mean is steady
	var sums [300]float64
	for range tables {
		c := newChecked(t)
		for step := range sums {
			for i := range 10 {
				c.set(fmt.Sprint(step, ":", i), Entry{FullAt: 1})
			}
			sums[step] += c.bucketsPerMiss()
		}
	}
	if worst := slices.Max(sums[:]) / tables; worst > 2.5 {
		t.Errorf("a miss reads %.1f buckets", worst)
	}
}

func (c *checked) bucketsPerMiss() float64 {
	const misses = 256
	read := misses
	for miss := range uint64(misses) {
		buckets, i := c.homeOf(position(miss << 56))
		for range buckets {
			if buckets[i].overflow == 0 {
				break
			}
			read, i = read+1, buckets.next(i)
		}
	}
	return float64(read) / misses
}
