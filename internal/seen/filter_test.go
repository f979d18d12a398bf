package seen

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"time"
)

func TestDistinctItemsTakeAtMostFourAndAHalfBytes(t *testing.T) {
	const restOfTheKey = 120
	for _, perWindow := range []int{1200, 2000, 3500, 7000, 10_000, 14_000, 40_000} {
		for _, calls := range []int{10, 100} {
			m := newModel(t, usual)
			m.distinct(4, calls, perWindow)
			m.expectRateHeld("on a steady stream")
			if each := float64(m.peakMemory+restOfTheKey) / float64(perWindow); each > 4.5 {
				t.Errorf("%d items in %d calls a window took up to %.2f bytes each", perWindow, calls, each)
			}
		}
	}
}

func TestRepeatedItemsTakeNoMoreThanDistinctOnes(t *testing.T) {
	const items = 20_000
	m := newModel(t, usual)
	m.run(3, 50, func() []uint64 { return m.anyOf(items, items/5) })
	m.peek(m.fresh(100_000))
	m.expectRateHeld("on a repeating stream")
	if each := float64(m.peakMemory) / items; each > 4 {
		t.Errorf("an item took up to %.2f bytes", each)
	}
}

func TestTenItemsStaySmall(t *testing.T) {
	together, apart := newModel(t, usual), newModel(t, usual)
	together.record(together.fresh(10))
	apart.distinct(5, 10, 10)
	if together.peakMemory > 256 || apart.peakMemory > 400 {
		t.Errorf("ten items took %d bytes together, and %d apart", together.peakMemory, apart.peakMemory)
	}
}

func TestTheRateHoldsAndMemoryFollowsWhenTrafficJumpsAndFalls(t *testing.T) {
	const low, high = 3000, 300_000
	m := newModel(t, usual)
	m.distinct(2, 30, low)
	m.distinct(1, 30, high)
	m.expectRateHeld("after the jump")
	m.distinct(4, 30, low)
	m.peek(m.anyOf(len(m.last), 100_000))
	m.expectRateHeld("after the fall")
	if each := float64(m.Memory()) / low; each > 4.5 {
		t.Errorf("after the fall, an item takes %.2f bytes", each)
	}
}

func TestMemoryGoesThoughCallsAreRare(t *testing.T) {
	m := newModel(t, usual)
	m.record(m.fresh(200_000))
	m.distinct(2, 2, 2)
	if m.Memory() > 512 {
		t.Errorf("two items take %d bytes", m.Memory())
	}
}

func TestEveryWidthHoldsItsRate(t *testing.T) {
	for rate, width := range map[float64]uint8{0.9: 3, 0.001: 3, 0.0009: 4, 1e-5: 4, 1e-6: 5, 1e-7: 5, 1e-9: 6, 1e-12: 7, minErrorRate: 8} {
		m := newModel(t, Terms{window, rate})
		m.distinct(2, 10, 8000)
		m.distinct(2, 10, 100)
		if m.width != width || m.ExpectedErrorRate() > rate/16 {
			t.Errorf("at %g, entries have %d bytes, and match %g of all hashes", rate, m.width, m.ExpectedErrorRate())
		}
	}
}

// Each doubling leaves shorter fingerprints behind, so growth within one window is the worst case.
func TestGrowthLeavesRoomForThirtyDoublings(t *testing.T) {
	m := newModel(t, usual)
	m.record(m.fresh(entriesPerBlock << 4))
	before := m.ExpectedErrorRate()
	m.record(m.fresh(entriesPerBlock<<8 - entriesPerBlock<<4))
	perDoubling := (m.ExpectedErrorRate() - before) / 4
	if atLast := before + 26*perDoubling; atLast > usual.ErrorRate {
		t.Errorf("a doubling adds %g, so the rate would reach %g", perDoubling, atLast)
	}
}

func TestTheEarliestItemsAreForgottenInAFlood(t *testing.T) {
	m := newModel(t, usual)
	earliest := m.fresh(500)
	m.record(earliest)
	m.distinct(2, 10, 200_000)
	m.errorRate()
	m.peek(earliest)
	if m.wrong > 1 {
		t.Errorf("%d of them are still there", m.wrong)
	}
}

func TestAStricterRateHoldsOnceEarlierItemsAreGone(t *testing.T) {
	m := newModel(t, usual)
	m.distinct(1, 10, 5000)
	m.terms.ErrorRate = 1e-9
	m.distinct(2, 10, 5000)
	if m.ExpectedErrorRate() > 1e-9 {
		t.Errorf("the rate is %g", m.ExpectedErrorRate())
	}
	m.terms = usual
	m.distinct(2, 10, 5000)
	if each := float64(m.Memory()) / 5000; each > 4.5 {
		t.Errorf("back at the looser rate, an item takes %.2f bytes", each)
	}
}

// A sighting is promised for its own call's window.
type promise struct{ at, until int64 }

// changeTerms makes calls with windows from choose, and checks every promise that still runs. It returns the longest that
// an item was remembered, in its own windows.
func changeTerms(t *testing.T, choose func(m *model) time.Duration) (longest float64) {
	m := newModel(t, usual)
	var promises []promise
	for range 900 {
		m.now += m.random.Int64N(int64(time.Second / 2))
		terms := Terms{choose(m), 1e-9}
		m.Record(m.now, terms, hashesOf(m.Filter, uint64(len(promises))), func(bool) {})
		promises = append(promises, promise{m.now, m.now + int64(terms.Window)})
		for item := max(len(promises)-400, 0); item < len(promises); item++ {
			p := promises[item]
			m.Peek(m.now, maxWindow, hashesOf(m.Filter, uint64(item)), func(seen bool) {
				if seen {
					longest = max(longest, float64(m.now-p.at)/float64(p.until-p.at))
				} else if m.now <= p.until {
					t.Fatalf("item %d is forgotten %v early", item, time.Duration(p.until-m.now))
				}
			})
		}
	}
	m.verify()
	return longest
}

func TestSeveralWindowsOnOneKey(t *testing.T) {
	either := func(other time.Duration) func(*model) time.Duration {
		return func(m *model) time.Duration { return []time.Duration{window, other}[m.random.IntN(2)] }
	}
	for name, choose := range map[string]func(*model) time.Duration{
		"far apart": either(window / 9),
		"close":     either(window * 4 / 5),
		"jittered": func(m *model) time.Duration {
			return window + time.Duration(m.random.Int64N(5000))*time.Millisecond
		},
		"until a fixed time": func(m *model) time.Duration { return time.Duration(start-m.now) + time.Hour },
	} {
		if longest := changeTerms(t, choose); longest >= 1.25 {
			t.Errorf("%s: an item was kept for %.2f windows", name, longest)
		}
	}
	tooMany := func(m *model) time.Duration { return time.Second << m.random.IntN(20) }
	if longest := changeTerms(t, tooMany); longest < 1.25 {
		t.Error("the cohorts did not run out")
	}
}

func TestAShortWindowDoesNotCutALongOne(t *testing.T) {
	m := newModel(t, Terms{time.Hour, 0.001})
	item := m.fresh(1)
	m.record(item)
	m.now, m.terms = m.now+int64(2*window), usual
	m.record(item)
	if m.wrong > 0 {
		t.Error("it counts as seen within the shorter window")
	}
	m.now += int64(window)
	m.peek(item)
	m.now, m.terms.Window = start+int64(time.Hour), time.Hour
	m.peek(item)
}

func TestAShortWindowDoesNotReviveACohortThatEndsWithIt(t *testing.T) {
	m := newModel(t, Terms{time.Hour, 0.001})
	item := m.fresh(1)
	m.record(item)
	m.now, m.terms = m.now+int64(time.Hour-window), usual
	m.record(item)
	if m.wrong > 0 {
		t.Error("it counts as seen within the shorter window")
	}
}

func TestNoRoomIsTakenBeyondWhatWasForetold(t *testing.T) {
	m := newModel(t, Terms{time.Hour, 0.001})
	hashes := hashesOf(m.Filter, m.fresh(20_000)...)
	answersOf(m.Filter, m.now, m.terms, hashes)
	for _, terms := range []Terms{m.terms, m.terms, usual, usual, {window, 1e-6}, {2 * time.Hour, 1e-6}} {
		m.now += int64(window / 2)
		m.Age(m.now, 0)
		// A single item cannot wear the others' fingerprints by a split.
		for hash := range slices.Chunk(hashes[:500*HashSize], HashSize) {
			foretold, before := m.CountNew(m.now, terms, hash), m.entries
			answersOf(m.Filter, m.now, terms, hash)
			if added := m.entries - before; added != foretold {
				t.Fatalf("with %v, %d entries were foretold and %d added", terms, foretold, added)
			}
		}
	}
}

func TestEntriesThatMatchEverythingCannotMultiply(t *testing.T) {
	m := newModel(t, usual)
	m.record(m.fresh(1))
	part := append(m.appendHead(nil), minWidth)
	part = append(part, bytes.Repeat([]byte{maxBucketEntries}, buckets)...)
	part = append(part, bytes.Repeat(appendEntry(nil, newEntry(noBits, 0), minWidth), buckets*maxBucketEntries)...)
	m.Filter = decodeAll(t, [][]byte{part})
	for _, later := range []time.Duration{0, window / 2} {
		m.now += int64(later)
		m.record(m.fresh(2000))
	}
	if m.verify(); m.Memory() > 20*int64(len(part)) {
		t.Errorf("%d bytes have become %d", len(part), m.Memory())
	}
}

func TestAClockThatStepsBackForgetsNothingEarly(t *testing.T) {
	m := newModel(t, usual)
	items := m.fresh(2)
	m.record(items[:1])
	m.Record(start-int64(time.Hour), usual, hashesOf(m.Filter, items[1]), func(bool) {})
	m.last[1] = start
	m.now += int64(window)
	m.peek(items)
	m.now += int64(window / 4)
	m.peek(items)
	if m.wrong > 0 {
		t.Error("they are not forgotten in the end")
	}
}

// chosenHashes all lie in the first bucket of the first block.
func chosenHashes(count int) (hashes Hashes) {
	for i := range uint64(count) {
		hashes = binary.LittleEndian.AppendUint64(hashes, i<<14)
		hashes = binary.LittleEndian.AppendUint64(hashes, 0)
	}
	return hashes
}

func TestAFullBucketMissesNothing(t *testing.T) {
	m := newModel(t, usual)
	chosen := chosenHashes(1000)
	expectAll := func(when string) {
		m.verify()
		m.Peek(m.now, window, chosen, func(seen bool) {
			if !seen {
				t.Fatal("a hash is missed", when)
			}
		})
	}
	m.record(m.fresh(3000))
	m.now += int64(window / 2)
	for part := range slices.Chunk(chosen, 300*HashSize) {
		m.now += int64(window / 6)
		m.Record(m.now, usual, part, func(bool) {})
	}
	expectAll("after merges")
	m.record(m.fresh(10_000))
	expectAll("after splits")
}

func TestACallDoesABoundedShareOfTheAgeing(t *testing.T) {
	m := newModel(t, usual)
	m.distinct(1, 10, 280_000)
	m.now += int64(window / 5)
	m.Age(m.now, 0)
	left := int(m.untidy)
	if done := len(m.blocks) - left; left == 0 || done > maxSteps+1 {
		t.Fatalf("after a rest, a call tidied %d blocks and left %d", done, left)
	}
	blocks := len(m.blocks)
	m.Age(m.now, 0)
	if left-int(m.untidy) > 3 || blocks-len(m.blocks) > 1 {
		t.Errorf("the next call tidied %d blocks and merged %d", left-int(m.untidy), blocks-len(m.blocks))
	}
	for range 1000 {
		m.Age(m.now, 0)
	}
	if m.IsDue(m.now) {
		t.Error("the work does not end")
	}
	m.peek(m.anyOf(len(m.last), 10_000))
}
