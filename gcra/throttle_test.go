package gcra

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

// exactThrottle is the specification, in integers that cannot overflow.
func exactThrottle(fullAt, now int64, rule Rule, quantity int64) (Decision, error) {
	n, fresh := big.NewInt, func() *big.Int { return new(big.Int) }
	if rule.Count == 0 {
		return Decision{}, ErrZeroRate
	}
	interval := fresh().Quo(fresh().Mul(n(rule.PeriodSeconds), n(1e9)), n(rule.Count))
	limit := fresh().Add(n(rule.MaxBurst), n(1))
	switch {
	case interval.Sign() == 0:
		return Decision{}, ErrZeroRate
	case !limit.IsInt64() || interval.Sign() > 0 && !interval.IsInt64():
		return Decision{}, ErrOverflow
	}
	start := max(fullAt, now)
	d := Decision{Limited: true, Limit: limit.Int64(), RetryAfter: Never, ResetAfter: time.Duration(start - now)}
	if interval.Sign() < 0 || limit.Sign() < 0 {
		return d, nil
	}
	window := fresh().Mul(interval, limit)
	end := fresh().Add(n(start), fresh().Mul(interval, n(quantity)))
	if end.Cmp(n(now)) < 0 {
		end = n(now)
	}
	switch excess := fresh().Sub(fresh().Sub(end, n(now)), window); {
	case excess.Sign() <= 0 && !end.IsInt64():
		return Decision{}, ErrOverflow
	case excess.Sign() <= 0:
		d.Limited, d.ResetAfter = false, time.Duration(end.Int64()-now)
	case quantity <= d.Limit:
		d.RetryAfter = time.Duration(excess.Int64())
	}
	if remaining := fresh().Div(fresh().Sub(window, n(int64(d.ResetAfter))), interval); remaining.Sign() > 0 {
		d.Remaining = remaining.Int64()
	}
	return d, nil
}

func TestThrottleIsExactForAny64BitArguments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	edges := []int64{0, 1, -1, 2, 60, 1e9, math.MaxInt64, math.MaxInt64 - 1, math.MinInt64, math.MaxInt64 / 1_000_000_000}
	pick := func() int64 {
		switch random.IntN(4) {
		case 0:
			return edges[random.IntN(len(edges))]
		case 1:
			return int64(random.Uint64()) >> random.IntN(64)
		}
		return random.Int64() >> random.IntN(64)
	}
	outcomes := map[string]int{}
	for range 100_000 {
		now := 1_800_000_000_000_000_000 + random.Int64N(1e12)
		fullAt, rule, quantity := max(now+pick(), 0), Rule{pick(), pick(), pick()}, pick()
		got, err := Throttle(fullAt, now, rule, quantity)
		want, wantErr := exactThrottle(fullAt, now, rule, quantity)
		if got != want || !errors.Is(err, wantErr) {
			t.Fatalf("Throttle(%d, %d, %+v, %d) = %+v, %v; want %+v, %v", fullAt, now, rule, quantity, got, err, want, wantErr)
		}
		outcomes[fmt.Sprint(got.Limited, got.RetryAfter == Never, err)]++
	}
	if len(outcomes) != 5 {
		t.Errorf("not every outcome occurred: %v", outcomes)
	}
}
