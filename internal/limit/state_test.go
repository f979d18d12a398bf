package limit

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// A fixture is a state of version 1, as docs/formats.md lays it out. Snapshots
// hold such strings, so they must stay readable.
type fixture struct {
	rule  Rule // was allowed at start, and again a second later
	state string
	next  Decision // of a third request, after another second
}

func fixtures() []fixture {
	const s = time.Second
	return []fixture{
		{Rule{Algorithm: Bucket, Count: 7, Capacity: 5, Period: 60 * s, Cost: 2}, "CLB\x01\xee\xf6\xa9\xfa\xe8\xcf\xb8\xfd\x18\x02\x07\x80\xb0\x9d\xc2\xdf\x01",
			Decision{Limited: true, Limit: 5, Remaining: 1, RetryAfter: 6571428572, ResetAfter: 32285714286}},
		{Rule{Algorithm: Bucket, Count: 3, Capacity: 3, Period: s, Warmup: 4 * s, Cost: 1}, "CLB\x01\x80\xbc\x91\xb4\xf4\xce\xb8\xfd\x18\x00\x03\x80\xa8\xd6\xb9\x07\x80\x94\xbb\xfa\xec\xce\xb8\xfd\x18\xab\x8d\xf2\xbd\x02\x80\x94\xeb\xdc\x03",
			Decision{Limit: 3, RetryAfter: Never, ResetAfter: 1500 * time.Millisecond, Expiry: start + 6500e6}},
		{Rule{Algorithm: Leaky, Count: 1, Capacity: 4, Period: 10 * s, Cost: 1}, "CLL\x01\x80\x90\xaf\xde\xb3\xcf\xb8\xfd\x18\x00\x01\x80\xc8\xaf\xa0\x25",
			Decision{Limit: 4, Remaining: 1, RetryAfter: Never, ResetAfter: 28 * s, Wait: 18 * s, Expiry: start + 30e9}},
		{Rule{Algorithm: Fixed, Count: 500, Period: 60 * s, Cost: 200}, "CLF\x01\x80\x94\xbb\xfa\xec\xce\xb8\xfd\x18\x80\x9c\xb2\xe5\xdb\x01\x90\x03",
			Decision{Limited: true, Limit: 500, Remaining: 100, RetryAfter: 58 * s, ResetAfter: 58 * s}},
		{Rule{Algorithm: Sliding, Count: 5, Period: 5 * s, Cells: 10, Cost: 2}, "CLS\x01\x80\x94\xbb\xfa\xec\xce\xb8\xfd\x18\x80\xe4\x97\xd0\x12\x0a\x02\x00\x02",
			Decision{Limited: true, Limit: 5, Remaining: 1, RetryAfter: 3500 * time.Millisecond, ResetAfter: 4500 * time.Millisecond}},
	}
}

func TestVersion1(t *testing.T) {
	for _, f := range fixtures() {
		k := newKey(t)
		k.ask(f.rule)
		k.pass(time.Second)
		k.ask(f.rule)
		if string(k.state) != f.state {
			t.Errorf("%+v wrote %q, want %q", f.rule, k.state, f.state)
		}
		if _, d, err := f.rule.decided(nil, []byte(f.state), start+2e9); d != f.next || err != nil {
			t.Errorf("%+v on %q: %+v, %v; want %+v", f.rule, f.state, d, err, f.next)
		}
	}
}

// survivesState checks that any bytes get an error or a sound decision.
func survivesState(t *testing.T, state []byte, seed uint64) {
	g := traffic{rand.New(rand.NewPCG(seed, 0)), true}
	for _, a := range algorithms() {
		r, now := g.rule(a), oneOf(g, start, start+2e9, 1, math.MaxInt64-1, g.Int64())
		r.Cost = g.costOrRefund(r)
		if a == Bucket {
			r.Warmup = oneOf(g, 0, g.millis(5000))
		}
		next, d, err := r.decided([]byte("dst"), state, now)
		written, kept := bytes.CutPrefix(next, []byte("dst"))
		sound := kept && (len(written) > 0) == (d.Expiry != 0)
		if err == nil {
			sound = sound && d.Limit == r.limit() && 0 <= d.Remaining && d.Remaining <= d.Limit && d.ResetAfter >= 0 && d.Wait >= 0 &&
				(d.Expiry == 0 || d.Expiry > now && !d.Limited) && (r.Cost > 0 || !d.Limited) &&
				(d.RetryAfter == Never || d.RetryAfter > 0) && (d.RetryAfter > 0) == (d.Limited && r.Cost <= d.Limit)
		}
		if !sound {
			t.Fatalf("%+v on %q at %d: %+v, %q, %v", r, state, now, d, next, err)
		}
		if _, _, err := r.decided(nil, written, now); len(written) > 0 && err != nil && !errors.Is(err, ErrOverflow) {
			t.Fatalf("%+v on %q at %d wrote %q: %v", r, state, now, written, err)
		}
	}
}

func TestStatesOfAnyNumbers(t *testing.T) {
	forSeeds(t, "state", 20, func(t *testing.T, g traffic) {
		g.extreme = true
		for range 1000 {
			numbers := make([]int64, oneOf(g, 3, 4, 7, g.IntN(10)))
			for i := range numbers {
				numbers[i] = oneOf(g, 0, g.upTo(10, math.MaxInt64), g.upTo(10, math.MaxInt64), start+g.Int64N(4e9), int64(g.millis(5000)))
			}
			survivesState(t, appendState(nil, oneOf(g, algorithms()...), numbers...), g.Uint64())
		}
	})
}

func FuzzState(f *testing.F) {
	for i, fixture := range fixtures() {
		f.Add([]byte(fixture.state), uint64(i))
	}
	f.Add([]byte("1800000005000000000"), uint64(0))
	f.Fuzz(survivesState)
}
