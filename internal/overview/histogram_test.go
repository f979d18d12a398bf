package overview

import (
	"testing"
	"time"
)

func TestHistogramBoundsAreInclusive(t *testing.T) {
	var h Histogram
	for _, d := range []time.Duration{0, 1000, 1001, 4000, 4001, time.Hour} {
		h.Add(d)
	}
	got := h.Read()
	for bound, want := range map[float64]uint64{1e-6: 2, 2e-6: 3, 4e-6: 4, 8e-6: 5, 8.388608: 5} {
		if got.UpTo[bound] != want || got.Count != 6 || int(got.Sum) != 3600 {
			t.Errorf("up to %v, want %d: %+v", bound, want, got)
		}
	}
}
