package memlimit

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/cellserver/cellserver/internal/config"
)

const megabyte = 1 << 20

func TestTheLimitIsTheTightestBound(t *testing.T) {
	for memory, want := range map[config.Memory]int64{
		{}:                         math.MaxInt64,
		{MaxMemory: math.MaxInt64}: math.MaxInt64,
		{MaxMemory: 64 * megabyte}: 92 * megabyte,
		{MaxMemory: 1 << 30, SystemLimits: config.SystemLimits{ContainerLimit: 1e9}}: 9e8,
	} {
		if got := new(governor).limit(&memory, 60*megabyte, heap{live: 64 * megabyte}); got != want {
			t.Errorf("%+v: got %d, want %d", memory, got, want)
		}
	}
}

func TestTheCollectorHasRoomWhateverIsLive(t *testing.T) {
	memory := &config.Memory{MaxMemory: 100 * megabyte}
	for name, c := range map[string]struct {
		data int64
		heap heap
	}{
		"connections":          {100 * megabyte, heap{live: 150 * megabyte, stacks: 20 * megabyte}},
		"a backlog":            {100 * megabyte, heap{live: 300 * megabyte}},
		"data above the bound": {400 * megabyte, heap{live: 410 * megabyte, overhead: 20 * megabyte}},
	} {
		room := new(governor).limit(memory, c.data, c.heap) - c.heap.live - c.heap.overhead
		if room < c.heap.live/8+2*c.heap.stacks || room > c.heap.live/2 {
			t.Errorf("%s: %d MB of room", name, room/megabyte)
		}
	}
}

func TestTheLimitStaysBelowTheContainers(t *testing.T) {
	memory := &config.Memory{SystemLimits: config.SystemLimits{ContainerLimit: 500 * megabyte}}
	if got := new(governor).limit(memory, 0, heap{live: 480 * megabyte}); got != 490*megabyte {
		t.Errorf("got %d MB", got/megabyte)
	}
	if got := new(governor).limit(memory, 0, heap{live: 400 * megabyte, inUse: 499 * megabyte, cycles: 1}); got != 475*megabyte {
		t.Errorf("with gaps, got %d MB", got/megabyte)
	}
}

func TestGapsBetweenObjectsRaiseTheLimitWhileTheyLast(t *testing.T) {
	var g governor
	memory, h := &config.Memory{MaxMemory: 100 * megabyte}, heap{live: 100 * megabyte, inUse: 160 * megabyte}
	usual := g.limit(memory, 0, h)
	afterCollecting := func(garbage int64) int64 {
		h.cycles++
		h.allocated += garbage
		return g.limit(memory, 0, h)
	}
	if got := afterCollecting(1000); got <= h.inUse {
		t.Errorf("collections that find nothing leave the limit at %d MB", got/megabyte)
	}
	for range 20 {
		afterCollecting(50 * megabyte)
	}
	if got := g.limit(memory, 0, h); got != usual {
		t.Errorf("it stays at %d MB", got/megabyte)
	}
}

func TestAnIdleServerCollectsOnlyWhenThatMayFreeMuch(t *testing.T) {
	for name, c := range map[string]struct {
		data, live int64
		want       []int
	}{
		"only keys":             {100, 110, nil},
		"keys that have gone":   {10, 20, []int{1}},
		"a reply, or a backlog": {100, 400, []int{19, 79, 259, 799}},
	} {
		var g governor
		g.isStale(100*megabyte, heap{})
		var ticks []int
		for tick := 1; tick < 1200; tick++ {
			if g.isStale(c.data*megabyte, heap{live: c.live * megabyte}) {
				ticks = append(ticks, tick)
			}
		}
		if !slices.Equal(ticks, c.want) {
			t.Errorf("%s: at ticks %v", name, ticks)
		}
	}
}

func TestTheHeapsPartsFitTogether(t *testing.T) {
	kept := make([]byte, 20*megabyte)
	runtime.GC()
	if h := readHeap(); h.live < int64(len(kept)) || h.overhead <= 0 || h.live+h.overhead > h.inUse || h.inUse > h.held {
		t.Errorf("got %+v", h)
	}
	runtime.KeepAlive(kept)
}
