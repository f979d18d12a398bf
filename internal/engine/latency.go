package engine

import (
	"sync/atomic"
	"time"
)

// A command's first quick calls are timed, so that a rare command has a histogram, and not of one cold call.
const firstSamples = 16

// latencies are the times of one command. A call that was not timed is entered later, with the time of a
// sample. So the counts add up to the calls, and never fall, which Prometheus would take for a restart.
type latencies struct {
	counts atomic.Pointer[[bucketCount]atomic.Int64] // nil until a call is timed
	// entered is how many of the command's calls are in counts, or were made while latency-tracking was off.
	entered    atomic.Int64
	samples    atomic.Int32 // of quick calls, up to firstSamples
	lastSample atomic.Int32 // its bucket
}

func (l *latencies) needsSamples() bool { return l.samples.Load() < firstSamples }

func (l *latencies) reset() {
	l.counts.Store(nil)
	l.entered.Store(0)
	l.samples.Store(0)
}

// noteLatency gives the meter the time of a call that it has yet to count.
func (c *Call) noteLatency(took time.Duration) {
	tracking := c.Settings().LatencyTracking
	if !c.meter.onTrial {
		c.followLatencyTracking(tracking)
	}
	if tracking {
		c.meter.tallyOf(c.Cmd).addTimes(timedCalls{bucket: int32(bucketOf(took)), quick: c.isQuick(), calls: 1})
	}
}

// enterTimed comes before the calls are counted.
func (s *commandStats) enterTimed(times timedCalls) {
	l := &s.latencies
	counts := l.counts.Load()
	for counts == nil {
		l.counts.CompareAndSwap(nil, new([bucketCount]atomic.Int64))
		counts = l.counts.Load()
	}
	counts[times.bucket].Add(times.calls)
	// A call with many arguments is always timed, and says nothing of the quick ones.
	if times.quick {
		l.lastSample.Store(times.bucket)
		s.enterUntimed()
		if l.needsSamples() {
			l.samples.Add(1)
		}
	}
	l.entered.Add(times.calls)
}

// enterUntimed gives the time of the last sample to the calls that have none yet.
func (s *commandStats) enterUntimed() {
	l := &s.latencies
	counts, entered, calls := l.counts.Load(), l.entered.Load(), s.calls.Load()
	if counts == nil || calls <= entered {
		return
	}
	won := l.entered.CompareAndSwap(entered, calls) // if not, they wait for the next time
	if won {
		counts[l.lastSample.Load()].Add(calls - entered)
	}
}

// followLatencyTracking leaves out the calls made while the setting is off. It learns of
// a change at once, because the request that changes a setting is always timed.
func (c *Call) followLatencyTracking(tracking bool) {
	e := c.Engine
	if e.stats.untracked.Load() != tracking {
		return
	}
	e.stats.untracked.Store(!tracking)
	c.meter.flush(e)
	for _, cmd := range e.table.all {
		if tracking {
			cmd.stats.latencies.entered.Store(cmd.stats.calls.Load())
		} else {
			cmd.stats.enterUntimed()
		}
	}
}

// Histogram returns the times of a command's calls, which is empty if none was tracked.
func (c *Call) Histogram(cmd *Command) (h Histogram) {
	c.meter.flush(c.Engine)
	if !c.Engine.stats.untracked.Load() {
		cmd.stats.enterUntimed()
	}
	counts := cmd.stats.latencies.counts.Load()
	if counts == nil {
		return nil
	}
	for bucket := range counts {
		if calls := counts[bucket].Load(); calls > 0 {
			h = append(h, Bucket{shortestIn(bucket), shortestIn(bucket+1) - 1, h.Calls() + calls})
		}
	}
	return h
}
