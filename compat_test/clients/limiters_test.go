package clients_test

import (
	"testing"

	"github.com/go-redis/redis_rate/v10"
	"github.com/throttled/throttled/v2"
	goredisstore "github.com/throttled/throttled/v2/store/goredisstore.v9"
	"github.com/throttled/throttled/v2/store/redigostore"
	"github.com/ulule/limiter/v3"
	ululestore "github.com/ulule/limiter/v3/drivers/store/redis"

	"github.com/cellserver/cellserver/celltest"
)

func TestRedisRate(t *testing.T) {
	srv := runFrozen(t)
	rates, rule := redis_rate.NewLimiter(newGoRedis(t, srv)), redis_rate.Limit{Rate: limit, Burst: limit, Period: window}
	attempt(func(key string) (bool, error) {
		result, err := rates.Allow(t.Context(), key, rule)
		return err == nil && result.Allowed == 1, err
	}).expectSteadyRefill(t, srv)

	refusal, err := rates.Allow(t.Context(), "a", rule)
	check(t, err)
	if refusal.RetryAfter != window/limit || refusal.ResetAfter != window {
		t.Errorf("a spent limiter reports %+v", refusal)
	}
	check(t, rates.Reset(t.Context(), "a"))
	partial, err := rates.AllowAtMost(t.Context(), "a", rule, 2*limit)
	check(t, err)
	if partial.Allowed != limit {
		t.Errorf("after Reset, AllowAtMost gave %+v", partial)
	}
}

func TestUluleLimiter(t *testing.T) {
	srv := runFrozen(t)
	client := newGoRedis(t, srv)
	store, err := ululestore.NewStore(client)
	check(t, err)
	rates := limiter.New(store, limiter.Rate{Period: window, Limit: limit})
	try := attempt(func(key string) (bool, error) {
		state, err := rates.Get(t.Context(), key)
		return !state.Reached, err
	})
	try.expectFixedWindow(t, srv, limit)

	// The library loads its scripts again when it sees NOSCRIPT.
	check(t, client.ScriptFlush(t.Context()).Err())
	state, err := rates.Peek(t.Context(), "a")
	check(t, err)
	if !state.Reached {
		t.Errorf("Peek at a spent limiter gave %+v", state)
	}
	_, err = rates.Reset(t.Context(), "a")
	check(t, err)
	try.expectGranted(t, "after Reset", "a", limit)
}

func TestThrottled(t *testing.T) {
	for name, newStore := range map[string]func(*testing.T, *celltest.Server) (throttled.GCRAStoreCtx, error){
		"go-redis": func(t *testing.T, srv *celltest.Server) (throttled.GCRAStoreCtx, error) {
			return goredisstore.NewCtx(newGoRedis(t, srv), "rate:")
		},
		"redigo": func(t *testing.T, srv *celltest.Server) (throttled.GCRAStoreCtx, error) {
			return redigostore.NewCtx(newRedigo(t, srv), "rate:", 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			srv := runFrozen(t)
			store, err := newStore(t, srv)
			check(t, err)
			quota := throttled.RateQuota{MaxRate: throttled.PerDuration(limit, window), MaxBurst: limit - 1}
			rates, err := throttled.NewGCRARateLimiterCtx(store, quota)
			check(t, err)
			// An unlucky worker loses its compare-and-swap once for every permit.
			rates.SetMaxCASAttemptsLimit(2 * limit)
			// The library creates a key and sets its expiry in two steps, so a worker that loses that race would shorten it.
			_, _, err = rates.RateLimitCtx(t.Context(), "a", 0)
			check(t, err)
			attempt(func(key string) (bool, error) {
				limited, _, err := rates.RateLimitCtx(t.Context(), key, 1)
				return !limited, err
			}).expectSteadyRefill(t, srv)
		})
	}
}
