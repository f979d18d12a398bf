package seen

import (
	"bytes"
	"errors"
	"iter"
	"slices"
	"testing"
	"time"
)

func collect(parts iter.Seq2[int, []byte]) (all [][]byte) {
	for _, part := range parts {
		all = append(all, bytes.Clone(part))
	}
	return all
}

func isStoredAs(f *Filter, parts [][]byte) bool {
	return slices.EqualFunc(collect(f.Parts()), parts, bytes.Equal)
}

func decodeAll(t *testing.T, parts [][]byte) *Filter {
	t.Helper()
	f, err := Decode(parts[0])
	for _, part := range parts[1:] {
		if err == nil {
			err = f.AppendPart(part)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	verify(t, f)
	return f
}

func answersOf(f *Filter, now int64, terms Terms, hashes Hashes) (answers []bool) {
	f.Record(now, terms, hashes, func(seen bool) { answers = append(answers, seen) })
	return answers
}

// A copy that has been loaded is tidy and has no room to spare, unlike the original. That must never show.
func TestACopyStaysTheSame(t *testing.T) {
	m := newModel(t, usual)
	copied, frozen, frozenParts := New(m.Seed(), usual), m.Clone(), collect(m.Parts())
	for round := range 400 {
		m.now += m.random.Int64N(int64(window)>>m.random.IntN(12)) - int64(time.Millisecond)
		if round%40 == 39 {
			m.terms = Terms{window >> m.random.IntN(3), []float64{0.001, 0.001, 1e-5, 1e-12}[m.random.IntN(4)]}
		}
		hashes := hashesOf(m.Filter, m.anyOf(100_000, 1+m.random.IntN(1<<m.random.IntN(15)))...)
		if !slices.Equal(answersOf(m.Filter, m.now, m.terms, hashes), answersOf(copied, m.now, m.terms, hashes)) {
			t.Fatal("the answers differ in round", round)
		}
		if round%10 != 0 {
			continue
		}
		parts := collect(m.Parts())
		if !isStoredAs(copied, parts) {
			t.Fatal("the stored forms differ in round", round)
		}
		if !slices.EqualFunc(collect(frozen.Drain()), frozenParts, bytes.Equal) {
			t.Fatal("a clone has changed with its original in round", round)
		}
		m.verify()
		copied, frozen, frozenParts = decodeAll(t, parts), m.Clone(), parts
	}
}

func TestChangingACloneLeavesTheOriginal(t *testing.T) {
	m := newModel(t, usual)
	m.distinct(2, 10, 5000)
	original, parts := m.Filter, collect(m.Parts())
	m.Filter = original.Clone()
	m.run(1, 10, func() []uint64 { return m.anyOf(20_000, 1000) })
	if !isStoredAs(original, parts) {
		t.Error("the original has changed")
	}
}

func TestDamageIsRefused(t *testing.T) {
	m := newModel(t, usual)
	m.record(m.fresh(3))
	good := collect(m.Parts())[0]
	const clock, windowMillis, errorRate, cohorts, deadline, width, counts, entries = 5, 13, 21, 29, 38, 54, 55, 55 + buckets
	for name, change := range map[string]struct {
		at    int
		bytes string
	}{
		"version 0":                 {0, "\x00"},
		"a clock before 1970":       {clock + 7, "\x80"},
		"a clock before sightings":  {clock + 7, "\x00"},
		"no window":                 {windowMillis, "\x00\x00\x00"},
		"a rate of NaN":             {errorRate + 6, "\xff\x7f"},
		"too many cohorts":          {cohorts, "\x11"},
		"a deadline past the limit": {deadline + 7, "\x7f"},
		"narrow entries":            {width, "\x02"},
		"wide entries":              {width, "\x09"},
		"counts past the end":       {counts, "\xff"},
		"no fingerprint":            {entries, "\x00\x00\x00"},
		"an unknown cohort":         {entries, "\x01"},
	} {
		part := bytes.Clone(good)
		copy(part[change.at:], change.bytes)
		if _, err := Decode(part); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
	for length := range good {
		if _, err := Decode(good[:length]); !errors.Is(err, ErrDamaged) {
			t.Errorf("cut to %d bytes: %v", length, err)
		}
	}
	if _, err := Decode([]byte{formatVersion + 1}); !errors.Is(err, ErrNewer) {
		t.Error("a later version:", err)
	}
	oneAndAHalf := slices.Concat(good[width:], good[width:counts+1])
	if err := m.AppendPart(oneAndAHalf); err == nil || !isStoredAs(m.Filter, [][]byte{good}) {
		t.Error("a bad part has added a block:", err)
	}
}

// Whatever decodes must go on working as a filter.
func FuzzDecode(f *testing.F) {
	for _, items := range []int{1, 40, 700} {
		m := newModel(f, Terms{window, 1 / float64(items*items+1)})
		m.record(m.fresh(items))
		m.distinct(1, 5, 5)
		f.Add(collect(m.Parts())[0], uint32(items))
	}
	f.Fuzz(func(t *testing.T, part []byte, laterMillis uint32) {
		filter, err := Decode(part)
		if err != nil {
			return
		}
		m := newModel(t, filter.Terms())
		m.Filter, m.now = decodeAll(t, collect(filter.Parts())), filter.moment(filter.clock+int64(laterMillis)*int64(time.Millisecond))
		hashes := hashesOf(filter, m.fresh(entriesPerBlock)...)
		answersOf(m.Filter, m.now, m.terms, hashes)
		answersOf(filter, m.now, m.terms, hashes)
		if slices.Contains(answersOf(filter.Clone(), m.now, m.terms, hashes), false) {
			t.Error("an item is missed")
		}
		verify(t, filter)
		if !isStoredAs(decodeAll(t, collect(m.Parts())), collect(filter.Parts())) {
			t.Error("a copy differs")
		}
	})
}
