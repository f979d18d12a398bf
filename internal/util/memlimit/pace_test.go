package memlimit

import "testing"

func TestOnlyASmallHeapGetsMoreRoom(t *testing.T) {
	for live, want := range map[int64]int{0: 800, 4 << 20: 800, 10 << 20: 300, 17 << 20: 100, 8 << 30: 100} {
		if got := gcPercent(live); got != want {
			t.Errorf("%d bytes: got %d, want %d", live, got, want)
		}
	}
}
