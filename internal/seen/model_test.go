package seen

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"
	"time"
)

const (
	start  = int64(1_800_000_000 * time.Second)
	window = time.Minute
)

var usual = Terms{window, 0.001}

func hashesOf(f *Filter, items ...uint64) (hashes Hashes) {
	for _, item := range items {
		var text [8]byte
		binary.LittleEndian.PutUint64(text[:], item)
		hashes = hashes.Append(f.Seed(), text[:])
	}
	return hashes
}

// A model is a filter beside an exact record of when each item was last seen. Items are numbers from 0 up.
type model struct {
	testing.TB
	*Filter
	random *rand.Rand
	terms  Terms
	now    int64
	last   []int64

	unseen, wrong int // the answers that should have been no, and those of them that were not
	peakMemory    int64
}

func newModel(t testing.TB, terms Terms) *model {
	return &model{TB: t, Filter: New(7, terms), random: rand.New(rand.NewPCG(1, 2)), terms: terms, now: start}
}

func (m *model) fresh(count int) []uint64 {
	items := make([]uint64, count)
	for i := range items {
		items[i], m.last = uint64(len(m.last)), append(m.last, 0)
	}
	return items
}

// anyOf draws from the first items, whether or not they have been seen.
func (m *model) anyOf(first, count int) []uint64 {
	m.fresh(max(first-len(m.last), 0))
	items := make([]uint64, count)
	for i := range items {
		items[i] = m.random.Uint64N(uint64(first))
	}
	return items
}

func (m *model) judge(item uint64, seen bool) {
	switch age := time.Duration(m.now - m.last[item]); {
	case age <= m.terms.Window && !seen:
		m.Fatalf("item %d is missed after %v", item, age)
	case age >= m.terms.Window*5/4:
		m.unseen++
		if seen {
			m.wrong++
		}
	}
}

func (m *model) record(items []uint64) {
	m.Record(m.now, m.terms, hashesOf(m.Filter, items...), func(seen bool) {
		m.judge(items[0], seen)
		m.last[items[0]], items = m.now, items[1:]
	})
	m.peakMemory = max(m.peakMemory, m.Memory())
}

func (m *model) peek(items []uint64) {
	m.Peek(m.now, m.terms.Window, hashesOf(m.Filter, items...), func(seen bool) {
		m.judge(items[0], seen)
		items = items[1:]
	})
}

// run makes so many calls in each window, and after each asks about as many of all the items there have been.
func (m *model) run(windows, calls int, items func() []uint64) {
	for range windows * calls {
		m.now += int64(m.terms.Window) / int64(calls)
		batch := items()
		m.peek(m.anyOf(max(len(m.last), 1), len(batch)/4+1))
		m.record(batch)
	}
	m.verify()
}

func (m *model) distinct(windows, calls, perWindow int) {
	m.run(windows, calls, func() []uint64 { return m.fresh(perWindow / calls) })
}

// errorRate is that since it was last asked for.
func (m *model) errorRate() float64 {
	rate := float64(m.wrong) / float64(m.unseen)
	m.unseen, m.wrong = 0, 0
	return rate
}

func (m *model) expectRateHeld(when string) {
	m.Helper()
	if rate, expected := m.errorRate(), m.ExpectedErrorRate(); !(rate <= m.terms.ErrorRate) || expected > m.terms.ErrorRate {
		m.Errorf("%s, the error rate was %g, and is now %g", when, rate, expected)
	}
}

// ExpectedErrorRate is the share of all hashes that the entries match.
func (f *Filter) ExpectedErrorRate() (rate float64) {
	for i := range f.blocks {
		level := bits.Len(uint(len(f.blocks))) - 1
		if i < len(f.blocks)-1<<level || i >= 1<<level {
			level++
		}
		for bucket := range buckets {
			for e := range f.blocks[i].live(bucket) {
				rate += math.Ldexp(1, -(bucketBits + level + bits.Len64(e.fingerprint()) - 1))
			}
		}
	}
	return rate
}

func (m *model) verify() { verify(m, m.Filter) }

// verify counts again what a filter keeps count of.
func verify(t testing.TB, f *Filter) {
	t.Helper()
	var byTag [maxCohorts]int
	var entries, untidy, blockBytes int
	for _, b := range f.blocks {
		for bucket := range buckets {
			for e := range b.live(bucket) {
				byTag[e.tag()]++
				entries++
			}
		}
		if b.untidy {
			untidy++
		}
		blockBytes += cap(b.data)
	}
	for tag, c := range f.cohorts {
		if c.entries != byTag[tag] {
			t.Fatalf("cohort %d counts %d entries, and has %d", tag, c.entries, byTag[tag])
		}
	}
	if got, want := [3]int{f.entries, int(f.untidy), int(f.blockBytes)}, [3]int{entries, untidy, blockBytes}; got != want {
		t.Fatalf("the entries, untidy blocks and bytes are counted as %v, and are %v", got, want)
	}
}
