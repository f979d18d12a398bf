package engine

import (
	"slices"
	"sync/atomic"
)

// A meter counts for one batch, so that the counters which all cores share are touched once for each of its commands.
type meter struct {
	tallies         []tally
	hits, misses    int64
	seen            seenTally
	errors          map[string]int64 // by code, and only on trial
	failedDecisions *failureCounts   // likewise only on trial
	untilSample     int              // random, so that no pattern in a pipeline escapes
	// onTrial marks a meter whose counts may be forgotten. It is never flushed, but taken by the batch's.
	onTrial bool
}

// A tally is a meter's counts of one command.
type tally struct {
	cmd                            *Command
	calls, nanos, rejected, failed int64
	times                          []timedCalls
}

// timedCalls are those whose times fall in one bucket of the histogram.
type timedCalls struct {
	bucket int32
	quick  bool
	calls  int64
}

// tallyOf returns one that is valid until the meter is next used.
func (m *meter) tallyOf(cmd *Command) *tally {
	for i := range m.tallies {
		if t := &m.tallies[i]; t.cmd == cmd {
			return t
		}
	}
	return m.addTally(cmd)
}

func (m *meter) addTally(cmd *Command) *tally {
	last := len(m.tallies)
	m.tallies = slices.Grow(m.tallies, 1)[:last+1]
	t := &m.tallies[last]
	t.cmd, t.times = cmd, t.times[:0]
	t.calls, t.nanos, t.rejected, t.failed = 0, 0, 0, 0
	return t
}

func (t *tally) addTimes(more timedCalls) {
	for i := range t.times {
		if have := &t.times[i]; have.bucket == more.bucket && have.quick == more.quick {
			have.calls += more.calls
			return
		}
	}
	t.times = append(t.times, more)
}

// take adds the counts of a trial that is kept.
func (m *meter) take(e *Engine, trial *meter) {
	for i := range trial.tallies {
		from := &trial.tallies[i]
		to := m.tallyOf(from.cmd)
		to.calls += from.calls
		to.nanos += from.nanos
		to.rejected += from.rejected
		to.failed += from.failed
		for _, times := range from.times {
			to.addTimes(times)
		}
	}
	m.hits += trial.hits
	m.misses += trial.misses
	m.seen.add(&trial.seen)
	if trial.failedDecisions != nil {
		e.failedDecisions.addAll(trial.failedDecisions)
	}
	if trial.errors != nil {
		for code, count := range trial.errors {
			e.stats.addErrors(code, count)
		}
	}
}

func (m *meter) reset() {
	m.tallies, m.hits, m.misses = m.tallies[:0], 0, 0
	m.seen = seenTally{}
	m.errors, m.failedDecisions = nil, nil
}

func (m *meter) flush(e *Engine) {
	if m == nil {
		return
	}
	for i := range m.tallies {
		t := &m.tallies[i]
		s := t.cmd.stats
		for _, times := range t.times {
			s.enterTimed(times)
		}
		addAny(&s.calls, t.calls)
		addAny(&s.nanos, t.nanos)
		addAny(&s.rejected, t.rejected)
		addAny(&s.failed, t.failed)
	}
	addAny(&e.stats.hits, m.hits)
	addAny(&e.stats.misses, m.misses)
	e.seenTotals.add(&m.seen)
	m.reset()
}

func addAny(total *atomic.Int64, n int64) {
	if n != 0 {
		total.Add(n)
	}
}
