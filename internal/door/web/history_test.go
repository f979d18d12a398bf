package web

import (
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/overview"
)

// A steadyEngine allows 5 requests a second, refuses 2 and fails 3.
type steadyEngine struct {
	Engine
	started  time.Time
	readings atomic.Int64
	// stoodStill is seconds of uptime for which no timer has fired.
	stoodStill atomic.Int64
}

func (e *steadyEngine) Vitals() overview.Snapshot {
	e.readings.Add(1)
	seconds := int64(time.Since(e.started) / time.Second)
	return overview.Snapshot{
		Uptime: float64(seconds + e.stoodStill.Load()), Allowed: 5 * seconds, Refused: 2 * seconds,
		Failed: map[string]int64{"oom": seconds, "other": 2 * seconds},
	}
}

func pass(d time.Duration) {
	time.Sleep(d) // on synctest's clock
	synctest.Wait()
}

func TestHistoryKeepsFiveMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h history
		go h.keep(t.Context(), &steadyEngine{started: time.Now()})
		pass(time.Hour)
		got := h.read()
		if len(got) != 300 || got[0] != (interval{3300, 3301, 5, 2, 3}) || got[299] != (interval{3599, 3600, 5, 2, 3}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestHistoryLeavesAGapWhereTheProcessStoodStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h history
		engine := &steadyEngine{started: time.Now()}
		go h.keep(t.Context(), engine)
		pass(time.Second)
		engine.stoodStill.Store(10)
		pass(2 * time.Second)
		if got, want := h.read(), []interval{{0, 1, 5, 2, 3}, {12, 13, 5, 2, 3}}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestNoHistoryIsKeptWhileThePortIsOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &steadyEngine{started: time.Now()}
		defer Start(nil, engine, nil, slog.New(slog.DiscardHandler))()
		pass(time.Minute)
		if readings := engine.readings.Load(); readings != 0 {
			t.Errorf("the engine was read %d times", readings)
		}
	})
}
