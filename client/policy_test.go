package client_test

import (
	"context"
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/client"
)

func TestCheckAndSettle(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *client.Client, srv *celltest.Server) {
		ctx := t.Context()
		d := must(c.Check(ctx, "ada", "free", client.Hold(), client.CostOf("tokens", 1500)))
		equal(t, d.Rules[1], client.RuleState{Name: "tokens", Limit: 90000, Remaining: 88500, ResetAfter: time.Second})
		equal(t, d.Binding.Name, "running")
		equal(t, d.Receipt.At.Equal(srv.Now()), true)

		second := must(c.Check(ctx, "ada", "free", client.Hold()))
		equal(t, second, client.Decision{RetryAfter: 30 * time.Second, Binding: second.Rules[2], Rules: second.Rules})
		failsWith(t, errorOf(c.Settle(ctx, second.Receipt, nil)), "no receipt")

		ended, cancel := context.WithCancel(ctx)
		cancel()
		rules := must(c.Settle(ended, d.Receipt, map[string]int64{"tokens": 1000, "requests": 5}))
		equal(t, []int64{rules[0].Remaining, rules[1].Remaining, rules[2].Remaining}, []int64{55, 89000, 1})
		equal(t, context.Cause(d.Lease.Context()), context.Canceled)
		failsWith(t, errorOf(c.Settle(ctx, d.Receipt, map[string]int64{"tokens": 9000})), "sent before")
		equal(t, must(c.Info(ctx, "ada")).Rules[1].Spent, 1000)
	})
}

func TestAnotherProcessCanSettle(t *testing.T) {
	srv := startServer(t)
	d := must(connect(t, srv).Check(t.Context(), "ada", "free", client.Hold(), client.CostOf("tokens", 100)))
	var receipt client.Receipt
	succeeds(t, json.Unmarshal(must(json.Marshal(d.Receipt)), &receipt))
	rules := must(connect(t, srv).Settle(t.Context(), &receipt, map[string]int64{"tokens": 300}))
	equal(t, []int64{rules[1].Remaining, rules[2].Remaining}, []int64{89700, 1})
}

func TestASettlingThatFailsStillReleases(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		for part, costs := range map[string]map[string]int64{"typo": {"typo": 2}, "64 bits": {"tokens": math.MinInt64}} {
			d := must(l.Check(t.Context(), "ada", "free", client.Hold()))
			failsWith(t, errorOf(l.Settle(t.Context(), d.Receipt, costs)), part)
			l.sent()
			equal(t, must(l.Renew(t.Context(), "ada", d.Lease.ID())), 0)
		}
	})
}

func TestACheckThatFailedOpenIsNotSettled(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		l.setNetwork(unreachable)
		d := must(l.Check(t.Context(), "ada", "free", client.Hold()))
		l.sent()
		l.setNetwork(nil)
		equal(t, must(l.Settle(t.Context(), d.Receipt, map[string]int64{"tokens": 0})), nil)
		equal(t, l.sent(), nil)
		equal(t, d.Lease.Context().Err(), context.Canceled)
	})
}

func TestAPeekGivesNothingToSettleOrRelease(t *testing.T) {
	c := connect(t, startServer(t))
	d := must(c.Check(t.Context(), "ada", "free", client.Hold(), client.Peek()))
	equal(t, d, client.Decision{Allowed: true, Binding: d.Binding, Rules: d.Rules})
	equal(t, must(c.Take(t.Context(), "ada", oneAtATime, client.Peek())).Lease, nil)
	equal(t, must(c.Info(t.Context(), "ada")), nil)
}

func TestAShadowNeverBindsOnceItIsLimited(t *testing.T) {
	c := connect(t, startServer(t))
	must(c.Check(t.Context(), "ada", "trial"))
	for _, allowed := range []bool{true, true, false} {
		d := must(c.Check(t.Context(), "ada", "trial"))
		equal(t, d.Allowed, allowed)
		equal(t, d.Rules[0].Limited, true)
		equal(t, d.Binding.Name, "requests")
	}
}

func TestOverrides(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *client.Client, _ *celltest.Server) {
		ctx := t.Context()
		check := func() client.Decision { return must(c.Check(ctx, "ada", "simple")) }
		policy := client.Override{Kind: client.OverridePolicy, Name: "trial"}
		rule := client.Override{Kind: client.OverrideRule, Name: "requests", Rule: tenAMinute.String()}
		exempt := client.Override{Kind: client.OverrideExempt}
		block := client.Override{Kind: client.OverrideBlock, ExpiresAfter: time.Hour}

		succeeds(t, c.SetOverride(ctx, "ada", policy))
		equal(t, len(check().Rules), 2)
		succeeds(t, c.SetOverride(ctx, "ada", rule))
		equal(t, check().Rules[1].Remaining, 8)
		succeeds(t, c.SetOverride(ctx, "ada", exempt))
		equal(t, check().Rules[1].Remaining, 8)
		succeeds(t, c.SetOverride(ctx, "ada", block))
		d := check()
		equal(t, d, client.Decision{Blocked: true, RetryAfter: time.Hour, Rules: d.Rules})

		listed := map[client.Override]bool{}
		for _, override := range must(c.Overrides(ctx, "ada")) {
			listed[override] = true
		}
		equal(t, listed, map[client.Override]bool{policy: true, rule: true, exempt: true, block: true})
		for _, override := range []client.Override{policy, rule} {
			equal(t, must(c.ClearOverride(ctx, "ada", override)), true)
			equal(t, must(c.ClearOverride(ctx, "ada", override)), false)
		}
		equal(t, must(c.ClearOverrides(ctx, "ada")), 2)

		block.ExpiresAfter = -time.Second
		failsWith(t, c.SetOverride(ctx, "ada", block), "PX")
		equal(t, must(c.Overrides(ctx, "ada")), nil)
	})
}

func TestInfoAndReset(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *client.Client, srv *celltest.Server) {
		ctx := t.Context()
		must(c.Check(ctx, "ada", "free", client.LeaseID("call-1")))
		srv.FastForward(time.Second)
		info := must(c.Info(ctx, "ada"))
		equal(t, []string{info.Kind, info.Policy}, []string{"POLICY", "free"})
		equal(t, info.Rules[len(info.Rules)-1], client.RuleInfo{
			Name: "running", Kind: "CONCURRENT", Rule: "CONCURRENT 1 30s", Limit: 1, Spent: 1, ResetAfter: 29 * time.Second,
			Leases: []client.LeaseInfo{{ID: "call-1", Cost: 1, Age: time.Second, ExpiresAfter: 29 * time.Second}},
		})
		equal(t, must(c.ResetRule(ctx, "ada", "running")), true)
		equal(t, must(c.Info(ctx, "ada")).Rules[0].Spent, 1)
		equal(t, must(c.Reset(ctx, "ada")), true)
		equal(t, must(c.Reset(ctx, "ada")), false)

		strict := client.Rule{Algorithm: client.Sliding, Count: 1, Period: time.Minute, Cells: 4, Penalty: time.Hour}
		must(c.Take(ctx, "k", strict))
		must(c.Take(ctx, "k", strict))
		srv.FastForward(time.Second)
		rule := must(c.Info(ctx, "k")).Rules[0]
		equal(t, rule.Cells, 4)
		equal(t, []time.Duration{rule.Period, rule.PenaltyRemaining, rule.LastPenalty}, []time.Duration{time.Minute, time.Hour - time.Second, time.Hour})
	})
}

func TestARuleThatTheCheckDidNotChargeIsNotRefunded(t *testing.T) {
	c, ctx := connect(t, startServer(t)), t.Context()
	beforeUpgrade := must(c.Check(ctx, "ada", "simple", client.CostOf("tokens", 900)))
	must(c.Check(ctx, "ada", "free", client.Hold(), client.CostOf("tokens", 1000)))
	rules := must(c.Settle(ctx, beforeUpgrade.Receipt, map[string]int64{"tokens": 100}))
	equal(t, rules[1].Name, "tokens")
	equal(t, rules[1].Remaining, 89000)
}

func TestARefusalStandsIfOnlyTheRenewalFails(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		must(l.Check(t.Context(), "ada", "free", client.Hold()))
		for _, failure := range []serverError{"BUSY script", "NOPERM cl.renew"} {
			l.setNetwork(func(ctx context.Context, cmds []redis.Cmder, send redis.ProcessPipelineHook) error {
				err := send(ctx, cmds)
				cmds[len(cmds)-1].SetErr(failure)
				return err
			})
			d, err := l.Check(t.Context(), "ada", "free", client.Hold())
			equal(t, err, nil)
			equal(t, d.RetryAfter, 30*time.Second)
		}
	})
}
