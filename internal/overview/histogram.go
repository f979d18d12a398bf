package overview

import (
	"math/bits"
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// buckets end at 1 µs, 2 µs, 4 µs and so on, to about 8 s.
const buckets = 24

// A Histogram counts durations. The zero value is ready for many goroutines.
type Histogram struct {
	mu     lockorder.Mutex[lockorder.Leaf] // guards the rest
	counts [buckets + 1]uint64
	sum    time.Duration
}

// Add counts a duration.
func (h *Histogram) Add(d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.counts[min(bits.Len64(uint64(max(d-1, 0)/time.Microsecond)), buckets)]++
	h.sum += d
}

// Durations are the contents of a Histogram, in seconds.
type Durations struct {
	Count uint64
	Sum   float64
	// UpTo counts those that are no longer than each bound.
	UpTo map[float64]uint64
}

// Read returns what has been counted.
func (h *Histogram) Read() Durations {
	h.mu.Lock()
	defer h.mu.Unlock()
	d := Durations{Sum: h.sum.Seconds(), UpTo: map[float64]uint64{}}
	for i, count := range h.counts {
		d.Count += count
		if i < buckets {
			d.UpTo[float64(int64(1)<<i)/1e6] = d.Count
		}
	}
	return d
}
