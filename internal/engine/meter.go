package engine

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// One quick command in sampleEvery is timed, and stands for the others.
const sampleEvery = 64

// A meter counts for one batch, so that a run of one command touches the shared counters once.
type meter struct {
	cmd                        *Command
	calls, nanos, hits, misses int64
	untilSample                int // random, so that no pattern in a pipeline escapes
}

func (m *meter) flush(e *Engine) {
	if m == nil || m.cmd == nil {
		return
	}
	m.cmd.stats.calls.Add(m.calls)
	addAny(&m.cmd.stats.nanos, m.nanos)
	addAny(&e.stats.hits, m.hits)
	addAny(&e.stats.misses, m.misses)
	*m = meter{untilSample: m.untilSample}
}

func addAny(total *atomic.Int64, n int64) {
	if n != 0 {
		total.Add(n)
	}
}

// runMetered runs the handler, and counts, times and shows it.
func (c *Call) runMetered() error {
	m, e := c.meter, c.Engine
	if m == nil {
		return c.runHandler()
	}
	monitors := e.monitors.list.Load()
	if monitors != nil && c.flags&RunsQueue == 0 {
		c.showMonitors(*monitors)
	}
	weight := c.timingWeight()
	var began int64
	if weight > 0 {
		began = e.host.Clock.Now()
	}
	c.Tx.Hits, c.Tx.Misses = 0, 0
	err := c.runHandler()
	if m.cmd != c.Cmd {
		m.flush(e)
	}
	if weight > 0 {
		c.noteTime(began, weight)
	}
	m.cmd = c.Cmd
	m.calls++
	if c.flags.readsKeys() {
		m.hits += c.Tx.Hits
		m.misses += c.Tx.Misses
	}
	if monitors != nil && c.flags&RunsQueue != 0 {
		c.showMonitors(*monitors) // after the requests that it ran, as in Redis
	}
	if err != nil {
		c.Cmd.stats.failed.Add(1)
	}
	return err
}

// noteTime is kept out of its caller's frame, since a decision only just fits a stack of 4 KB.
//
//go:noinline
func (c *Call) noteTime(began, weight int64) {
	took := time.Duration(max(c.Engine.host.Clock.Now()-began, 0))
	c.noteLatency(took)
	c.noteDuration(took)
	c.meter.nanos += int64(took) * weight
}

// timingWeight is how many requests this one's time stands for, or 0 if it is not to be timed.
func (c *Call) timingWeight() int64 {
	const finest = 1000 // microseconds; a lower threshold could catch a quick command
	if !c.isQuick() || uint64(c.Settings().SlowerThan) < finest {
		return 1
	}
	m := c.meter
	if m.cmd != c.Cmd && c.Cmd.stats.latencies.needsSamples() && c.Settings().LatencyTracking {
		return 1
	}
	if m.untilSample > 0 {
		m.untilSample--
		return 0
	}
	m.untilSample = rand.IntN(2*sampleEvery - 1)
	return sampleEvery
}

func (c *Call) isQuick() bool {
	const fewArgs = 16
	return c.flags&(Fast|Brief) != 0 && len(c.Args) <= fewArgs
}
