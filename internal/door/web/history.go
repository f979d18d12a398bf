package web

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/sleep"
)

const (
	historySeconds = 300
	// Readings that are further apart mean that the process stood still, and leave a gap.
	longestIntervalSeconds = 2.5
)

// An interval counts the decisions between two moments, which are seconds of uptime.
type interval struct {
	From    float64 `json:"from"`
	To      float64 `json:"to"`
	Allowed int64   `json:"allowed"`
	Refused int64   `json:"refused"`
	Failed  int64   `json:"failed"`
}

// A history is the last minutes of decisions, so that the chart is there when the page opens.
type history struct {
	lock      lockorder.Mutex[lockorder.Leaf] // guards intervals
	intervals []interval                      // oldest first
}

// keep adds an interval each second, until ctx ends.
func (h *history) keep(ctx context.Context, engine Engine) {
	before := sinceStart(engine.Vitals())
	// Not a ticker, whose next tick after a delay can come at once and make a rate of noise.
	for sleep.For(ctx, time.Second) == nil {
		now := sinceStart(engine.Vitals())
		h.add(interval{before.To, now.To, now.Allowed - before.Allowed, now.Refused - before.Refused, now.Failed - before.Failed})
		before = now
	}
}

func sinceStart(s overview.Snapshot) interval {
	toTheMillisecond := math.Round(s.Uptime*1000) / 1000
	totals := interval{To: toTheMillisecond, Allowed: s.Allowed, Refused: s.Refused}
	for _, count := range s.Failed {
		totals.Failed += count
	}
	return totals
}

func (h *history) add(latest interval) {
	h.lock.Lock()
	defer h.lock.Unlock()
	h.intervals = slices.DeleteFunc(h.intervals, func(old interval) bool { return latest.To-old.To >= historySeconds })
	if latest.To-latest.From <= longestIntervalSeconds {
		h.intervals = append(h.intervals, latest)
	}
}

func (h *history) read() []interval {
	h.lock.Lock()
	defer h.lock.Unlock()
	return slices.Clone(h.intervals)
}
