//go:build linux

package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestQuantilesAreWithinOnePercentOfSortedSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var h histogram
	samples := make([]time.Duration, 1000)
	for i := range samples {
		samples[i] = time.Duration(random.Int64() >> random.IntN(63))
		h.add(samples[i], 1)
	}
	slices.Sort(samples)
	for i, want := range samples {
		q := (float64(i) + 0.5) / float64(len(samples))
		if got := h.quantile(q); got < want || got-want > want/100 {
			t.Errorf("quantile(%v) = %d, want %d or up to 1%% more", q, got, want)
		}
	}
}

func TestHistogramEdges(t *testing.T) {
	var h histogram
	if got := h.quantile(0.99); got != 0 {
		t.Errorf("empty: got %d", got)
	}
	h.add(-5, 1)
	h.add(100, 98)
	h.add(math.MaxInt64, 1)
	for q, want := range map[float64]time.Duration{0.01: 0, 0.02: 100, 0.99: 100, 0.999: math.MaxInt64} {
		if got := h.quantile(q); got != want {
			t.Errorf("quantile(%v) = %d, want %d", q, got, want)
		}
	}
}
