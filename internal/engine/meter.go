package engine

import (
	"math/rand/v2"
	"time"
)

// One quick command in sampleEvery is timed, and stands for the others.
const sampleEvery = 64

// runMetered runs the handler, and counts, times and shows it.
func (c *Call) runMetered() error {
	m, e := c.meter, c.Engine
	if m == nil {
		return c.runHandler()
	}
	monitors := e.monitors.list.Load()
	if monitors != nil && c.flags&RunsQueue == 0 && !m.onTrial {
		c.showMonitors(*monitors)
	}
	weight := c.timingWeight()
	var began int64
	if weight > 0 && !c.beginsItsScript() {
		began = e.host.Clock.Now()
	}
	c.Tx.Hits, c.Tx.Misses = 0, 0
	err := c.runHandler()
	if weight > 0 {
		c.noteTime(began, weight)
	}
	t := m.tallyOf(c.Cmd)
	t.calls++
	if c.flags.readsKeys() {
		m.hits += c.Tx.Hits
		m.misses += c.Tx.Misses
	}
	if monitors != nil && c.flags&RunsQueue != 0 {
		c.showMonitors(*monitors) // after the requests that it ran, as in Redis
	}
	switch {
	case err == nil:
	case c.held:
		t.calls-- // it is counted when it runs again
	default:
		t.failed++
	}
	return err
}

// beginsItsScript is true of a request whose script's transaction has a fresh reading of the clock.
// Its time counts from that of the last run, which leaves out those that were undone.
func (c *Call) beginsItsScript() bool { return c.flags&RunsScript != 0 && !c.Nested() }

func (c *Call) noteTime(began, weight int64) {
	if c.beginsItsScript() {
		began = c.Tx.Now()
	}
	took := time.Duration(max(c.Engine.host.Clock.Now()-began, 0))
	c.noteLatency(took)
	c.noteDuration(took)
	c.meter.tallyOf(c.Cmd).nanos += int64(took) * weight
}

// timingWeight is how many requests this one's time stands for, or 0 if it is not to be timed.
func (c *Call) timingWeight() int64 {
	const finest = 1000 // microseconds; a lower threshold could catch a quick command
	if !c.isQuick() || uint64(c.Settings().SlowerThan) < finest {
		return 1
	}
	m := c.meter
	if c.Cmd.stats.latencies.needsSamples() && m.tallyOf(c.Cmd).calls == 0 && c.Settings().LatencyTracking {
		return 1
	}
	return m.sampleWeight()
}

func (m *meter) sampleWeight() int64 {
	if m.untilSample == 0 {
		// A new meter begins part of the way through a gap. Its first call then has the same chance as any
		// other, which matters on a quiet server, where the pool keeps dropping meters.
		m.untilSample = min(sampleGap(), sampleGap())
	}
	m.untilSample--
	if m.untilSample > 0 {
		return 0
	}
	m.untilSample = sampleGap()
	return sampleEvery
}

func sampleGap() int { return 1 + rand.IntN(2*sampleEvery-1) }

func (c *Call) isQuick() bool {
	const fewArgs = 16
	return c.flags&(Fast|Brief) != 0 && c.flags&MayStall == 0 && len(c.Args) <= fewArgs
}
