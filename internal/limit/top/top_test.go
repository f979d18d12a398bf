package top

import (
	"math"
	"strconv"
	"testing"
	"time"
)

const start = int64(1_800_000_000 * time.Second)

func TestFindsFrequentKeysInAFloodOfRareOnes(t *testing.T) {
	const refusals = 2_000_000
	tracker, samples := New(), 0
	now := start
	for i := range int64(refusals) {
		now = start + i/32*32*5000 // ten seconds of batches
		weight := tracker.Weight(now, i)
		if weight == 0 {
			continue
		}
		name := strconv.FormatInt(i, 10)
		switch {
		case i%8 == 0:
			name = "eighth"
		case i%32 == 1:
			name = "thirty-second"
		}
		tracker.Add(now, weight, 0, []byte(name))
		samples++
	}
	if samples > refusals/25 {
		t.Errorf("%d samples", samples)
	}
	got := tracker.Top(now, 3)
	for i, want := range []Entry{{Name: "eighth", Refusals: refusals / 8}, {Name: "thirty-second", Refusals: refusals / 32}} {
		if got[i].Name != want.Name || math.Abs(float64(got[i].Refusals)/float64(want.Refusals)-1) > 0.2 {
			t.Errorf("got %v, want about %v", got[i], want)
		}
	}
	if got[2].Refusals != 1 {
		t.Errorf("a key that was refused once: %v", got[2])
	}

	now += int64(2 * time.Second)
	for i := range int64(3) {
		tracker.Add(now, tracker.Weight(now, i), 0, []byte("by hand"))
	}
	if got := tracker.Top(now, 3)[2]; got != (Entry{Name: "by hand", Refusals: 3}) {
		t.Errorf("after the flood: %v", got)
	}
}

func TestAClockSetBackStartsAfresh(t *testing.T) {
	tracker, earlier := New(), start-int64(time.Hour)
	tracker.Add(start, 1, 0, []byte("old"))
	tracker.Add(earlier, 1, 0, []byte("new"))
	if got := tracker.Top(earlier, 9); len(got) != 1 || got[0].Name != "new" {
		t.Errorf("got %v", got)
	}
}
