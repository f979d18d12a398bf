package limit

import (
	"math"
	"testing"
	"time"
)

// warming gains a token every 10 ms when warm.
func warming() Rule {
	return Rule{Algorithm: Bucket, Count: 100, Capacity: 100, Period: time.Second, Warmup: 20 * time.Second, Cost: 1}
}

// burst takes all that the key has now.
func (k *key) burst(r Rule) (admitted int) {
	for admitted < 1000 && !k.ask(r).Limited {
		admitted++
	}
	return admitted
}

// use takes all it can at every poll. With no gap, it polls when it is told to.
func (k *key) use(r Rule, gap, length time.Duration) (admitted int) {
	for end := k.now + int64(length); k.now < end; {
		if gap == 0 {
			k.pass(k.peek(r, 0).RetryAfter)
		}
		k.pass(gap)
		admitted += k.burst(r)
	}
	return admitted
}

func (k *key) wantCold(r Rule) {
	k.t.Helper()
	if burst, d := k.burst(r), k.ask(r); burst != 1 || d.RetryAfter != 30*time.Millisecond {
		k.t.Fatalf("a burst of %d and then %+v; want 1, and a third of the rate", burst, d)
	}
}

func TestWarmupRisesLinearlyAndCoolsAgain(t *testing.T) {
	for _, gap := range []time.Duration{0, time.Millisecond, 7 * time.Millisecond, 50 * time.Millisecond, 250 * time.Millisecond} {
		t.Run(gap.String(), func(t *testing.T) {
			k, r := newKey(t), warming()
			for range 2 {
				k.wantCold(r)
				// Each quarter of the warmup has the rate of its middle.
				for quarter, want := range []float64{208, 292, 375, 458, 500, 500} {
					got, slack := k.use(r, gap, r.Warmup/4), 3+20*gap.Seconds()
					// At first a rare poll misses tokens, since there is no store for them.
					if miss := want - float64(got); math.Abs(miss) > slack && (quarter > 0 || miss < 0 || miss > 160*gap.Seconds()) {
						t.Errorf("quarter %d admitted %d, want about %v", quarter, got, want)
					}
				}
				k.pass(r.Period)
				if burst := k.burst(r); burst != 100 {
					t.Errorf("a warm burst of %d", burst)
				}
				k.pass(r.Warmup + 10*time.Millisecond)
			}
		})
	}
}

func TestWarmupEndsOnTimeInAnySteadyUse(t *testing.T) {
	for _, gap := range []time.Duration{40 * time.Millisecond, 500 * time.Millisecond, 2 * time.Second} {
		k, r := newKey(t), warming()
		for ; k.now < start+int64(r.Warmup); k.pass(gap) {
			if d := k.ask(r); d.Limited || d.Remaining >= 99 {
				t.Fatalf("every %v, after %d ns: %+v", gap, k.now-start, d)
			}
		}
		k.burst(r)
		if k.ask(r).RetryAfter > 10*time.Millisecond || k.peek(r, r.Period).Remaining != 99 {
			t.Errorf("every %v: not warm, with %+v", gap, k.ask(r))
		}
	}
}

func TestWarmupCountsReservedWaitsAsUse(t *testing.T) {
	k, r := newKey(t), warming()
	r.MaxWait, r.Cost = time.Minute, 100
	var d Decision
	for k.now < start+int64(2*r.Warmup) {
		d = k.ask(r)
		k.pass(d.Wait)
	}
	if d.Limited || d.Wait != r.Period {
		t.Errorf("not at the full rate: %+v", d)
	}
}

func TestWarmupIgnoresCallsThatCostNothing(t *testing.T) {
	k, r := newKey(t), warming()
	k.wantCold(r)
	free := r
	for i := range 300 {
		free.Cost = -int64(i % 2)
		k.pass(100 * time.Millisecond)
		k.ask(free)
	}
	k.wantCold(r)
}

func TestLiveKeyWithoutWarmupIsWarm(t *testing.T) {
	k, plain := newKey(t), warming()
	plain.Warmup = 0
	k.ask(plain)
	if burst, d := k.burst(warming()), k.ask(warming()); burst != 99 || d.RetryAfter != 10*time.Millisecond {
		t.Errorf("a burst of %d, and then %+v", burst, d)
	}
}

func TestWarmingDoesNotOvertakeReservedWaits(t *testing.T) {
	k, r := newKey(t), warming()
	r.MaxWait = time.Minute
	for range 1001 {
		k.ask(r) // the last waits 30 s
	}
	k.pass(r.Warmup)
	k.ask(r)
	if d := k.ask(r); d.Wait != 10*time.Second+40*time.Millisecond {
		t.Errorf("not behind those that sleep: %+v", d)
	}
}

func TestWarmupCoolsEvenlyAfterATenth(t *testing.T) {
	for idle, want := range map[time.Duration]int{2 * time.Second: 100, 11 * time.Second: 50, 18200 * time.Millisecond: 10} {
		k, r := newKey(t), warming()
		k.use(r, 0, 2*r.Warmup)
		k.pass(10*time.Millisecond + idle)
		if burst := k.burst(r); burst != want {
			t.Errorf("idle for %v: a burst of %d, want %d", idle, burst, want)
		}
	}
}
