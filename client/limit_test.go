package client_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/client"
)

func TestNewRefusesABadConfig(t *testing.T) {
	rdb := redis.NewClient(&redis.Options{Addr: startServer(t).Addr()})
	defer rdb.Close()
	failsWith(t, errorOf(client.New(nil, patient)), "nil")
	failsWith(t, errorOf(client.New(rdb, client.Config{})), "FailMode")
	failsWith(t, errorOf(client.New(rdb, client.Config{FailMode: client.FailOpen, Timeout: -1})), "Timeout")
}

func TestThrottle(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *client.Client, _ *celltest.Server) {
		throttle := func(cost int64) client.Decision {
			return must(c.Throttle(t.Context(), "k", 4, 1, time.Minute, client.Cost(cost)))
		}
		state := client.RuleState{Name: "k", Limit: 5, Remaining: 2, ResetAfter: 3 * time.Minute}
		equal(t, throttle(3), client.Decision{Allowed: true, Binding: state})
		state.Limited, state.RetryAfter = true, time.Minute
		equal(t, throttle(3), client.Decision{RetryAfter: time.Minute, Binding: state})
		equal(t, throttle(6).RetryAfter, client.Never)
	})
}

func TestEveryRuleMeansWhatItSays(t *testing.T) {
	c := connect(t, startServer(t))
	const minute, day = time.Minute, 24 * time.Hour
	for text, test := range map[string]struct {
		rule       client.Rule
		allowed    int
		retryAfter time.Duration
	}{
		"BUCKET 2 60000":                          {client.Rule{Count: 2, Period: minute}, 2, minute / 2},
		"BUCKET 2 60000 CAPACITY 5":               {client.Rule{Count: 2, Period: minute, Capacity: 5}, 5, minute / 2},
		"BUCKET 6 60000 WARMUP 60000":             {client.Rule{Count: 6, Period: minute, Warmup: minute}, 1, minute / 2},
		"LEAKY 1 60000 QUEUE 0":                   {client.Rule{Algorithm: client.Leaky, Count: 1, Period: minute}, 1, minute},
		"LEAKY 1 60000 QUEUE 2":                   {client.Rule{Algorithm: client.Leaky, Count: 1, Period: minute, Queue: 2}, 3, minute},
		"FIXED 2 60000":                           {client.Rule{Algorithm: client.Fixed, Count: 2, Period: minute}, 2, minute},
		"SLIDING 2 60000 CELLS 4":                 {client.Rule{Algorithm: client.Sliding, Count: 2, Period: minute, Cells: 4}, 2, 75 * time.Second},
		"SLIDING 2 60000 WEIGHTED":                {client.Rule{Algorithm: client.Sliding, Count: 2, Period: minute, Weighted: true}, 2, 63 * time.Second},
		"QUOTA 2 DAY TZ Europe/Berlin":            {client.Rule{Algorithm: client.Quota, Count: 2, Per: client.Day, Zone: "Europe/Berlin"}, 2, 11 * time.Hour},
		"QUOTA 2 WEEK":                            {client.Rule{Algorithm: client.Quota, Count: 2, Per: client.Week}, 2, 7*day - day/2},
		"QUOTA 2 MONTH STARTS 17":                 {client.Rule{Algorithm: client.Quota, Count: 2, Per: client.Month, Starts: 17}, 2, 2*day - day/2},
		"QUOTA 2 YEAR STARTS 2":                   {client.Rule{Algorithm: client.Quota, Count: 2, Per: client.Year, Starts: 2}, 2, 17*day - day/2},
		"CONCURRENT 2 60000":                      {client.Rule{Algorithm: client.Concurrent, Count: 2, Period: minute}, 2, minute},
		"BUCKET 1 1000 PENALTY 60000 UPTO 120000": {client.Rule{Count: 1, Period: time.Second, Penalty: minute, PenaltyUpTo: 2 * minute}, 1, minute},
	} {
		t.Run(text, func(t *testing.T) {
			equal(t, test.rule.String(), text)
			for range test.allowed {
				equal(t, must(c.Take(t.Context(), text, test.rule)).Allowed, true)
			}
			refused := must(c.Take(t.Context(), text, test.rule))
			equal(t, refused.Allowed, false)
			equal(t, refused.RetryAfter, test.retryAfter)
			succeeds(t, c.SetOverride(t.Context(), "subject", client.Override{Kind: client.OverrideRule, Name: "r", Rule: text}))
		})
	}
}

func TestTheOptionsOfTake(t *testing.T) {
	srv := startServer(t)
	c := connect(t, srv)
	take := func(key string, rule client.Rule, opts ...client.Option) client.Decision {
		return must(c.Take(t.Context(), key, rule, opts...))
	}
	equal(t, take("k", tenAMinute, client.Cost(4), client.Peek()).Binding.Remaining, 6)
	equal(t, take("k", tenAMinute, client.Cost(0)).Binding.Remaining, 10)
	equal(t, take("k", tenAMinute, client.Cost(10)).Binding.Remaining, 0)
	equal(t, take("k", tenAMinute, client.MaxWait(time.Minute)).Delay, 6*time.Second)
	equal(t, take("k", tenAMinute, client.Force()).Allowed, true)
	equal(t, take("k", tenAMinute).RetryAfter, 18*time.Second)
	equal(t, take("k", tenAMinute, client.Cost(-5)).Binding.Remaining, 3)

	window := client.Rule{Algorithm: client.Fixed, Count: 10, Period: time.Minute}
	equal(t, take("w", window, client.At(srv.Now().Add(-time.Hour))).Binding.Remaining, 10)
	equal(t, take("w", window, client.At(srv.Now())).Binding.Remaining, 9)

	shadowed := take("s", client.Rule{Count: 1, Period: time.Minute, Shadow: true}, client.Cost(2), client.All())
	equal(t, shadowed.Allowed, true)
	equal(t, shadowed.Rules[0].Limited, true)
}

func TestLimitChargesAllOrNone(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *client.Client, _ *celltest.Server) {
		limit := func() client.Decision {
			limiters := []client.Limiter{{"requests", tenAMinute}, {"tokens", tenAMinute}}
			return must(c.Limit(t.Context(), limiters, client.CostOf("tokens", 7), client.All()))
		}
		requests := client.RuleState{Name: "requests", Limit: 10, Remaining: 9, ResetAfter: 6 * time.Second}
		tokens := client.RuleState{Name: "tokens", Limit: 10, Remaining: 3, ResetAfter: 42 * time.Second}
		equal(t, limit(), client.Decision{Allowed: true, Binding: tokens, Rules: []client.RuleState{requests, tokens}})
		tokens.Limited, tokens.RetryAfter = true, 24*time.Second
		equal(t, limit(), client.Decision{RetryAfter: tokens.RetryAfter, Binding: tokens, Rules: []client.RuleState{requests, tokens}})
	})
}

func TestAFaultOfTheRequestIsNotHiddenByFailingOpen(t *testing.T) {
	c, ctx := connect(t, startServer(t)), t.Context()
	ended, cancel := context.WithCancel(ctx)
	cancel()
	locked := connect(t, startServer(t, "--requirepass", "secret"))
	must(c.Filter("filter").Add(ctx, "item"))
	refused := func(d client.Decision, err error) error {
		equal(t, d, client.Decision{})
		return err
	}
	for part, err := range map[string]error{
		"gold":               refused(c.Check(ctx, "k", "gold")),
		"typo":               refused(c.Check(ctx, "k", "simple", client.CostOf("typo", 1))),
		"ID":                 refused(c.Check(ctx, "k", "free")),
		"count":              refused(c.Take(ctx, "k", client.Rule{Period: time.Second})),
		"CELLS":              refused(c.Take(ctx, "k", client.Rule{Count: 1, Period: time.Second, Cells: 2})),
		"WRONGTYPE":          refused(c.Take(ctx, "filter", tenAMinute)),
		"NOAUTH":             refused(locked.Take(ctx, "k", tenAMinute)),
		"canceled":           refused(c.Take(ended, "k", tenAMinute)),
		"whole milliseconds": refused(c.Take(ctx, "k", client.Rule{Count: 1, Period: 1500 * time.Microsecond})),
		"whole seconds":      refused(c.Throttle(ctx, "k", 1, 1, 1500*time.Millisecond)),
		"has a Per":          refused(c.Take(ctx, "k", client.Rule{Count: 1, Period: time.Second, Per: client.Day})),
		`option "Force"`:     refused(c.Check(ctx, "k", "simple", client.Force())),
		"no limiter":         refused(c.Limit(ctx, nil)),
		"not one of the":     refused(c.Take(ctx, "k", tenAMinute, client.CostOf("other", 2))),
		"needs a Concurrent": refused(c.Take(ctx, "k", tenAMinute, client.LeaseID("a"))),
		"LeaseID is empty":   refused(c.Take(ctx, "k", oneAtATime, client.LeaseID(""))),
		"option Peek":        refused(c.Wait(ctx, "k", tenAMinute, client.Peek())),
	} {
		failsWith(t, err, part)
	}
	equal(t, must(c.Info(ctx, "k")), nil)
}
