package client_test

import (
	"context"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/client"
)

func TestAShadowThatWasLimitedIsNotRefunded(t *testing.T) {
	c := connect(t, startServer(t))
	must(c.Check(t.Context(), "ada", "trial"))
	d := must(c.Check(t.Context(), "ada", "trial"))
	must(c.Settle(t.Context(), d.Receipt, map[string]int64{"stricter": 0}))
	equal(t, must(c.Info(t.Context(), "ada")).Rules[0].Spent, 1)
}

func TestAMistypedSettlementReleasesAndCanBeCorrected(t *testing.T) {
	c := connect(t, startServer(t))
	ctx := t.Context()
	for _, key := range []string{"original", "copy"} {
		receipt := must(c.Check(ctx, key, "free", client.Hold())).Receipt
		if key == "copy" {
			receipt = &client.Receipt{Key: key, Policy: receipt.Policy, At: receipt.At, Costs: receipt.Costs, LeaseID: receipt.LeaseID}
		}
		failsWith(t, errorOf(c.Settle(ctx, receipt, map[string]int64{"tokkens": 300})), "tokkens")
		equal(t, must(c.Renew(ctx, key, receipt.LeaseID)), 0)
		rules, err := c.Settle(ctx, receipt, map[string]int64{"tokens": 300})
		succeeds(t, err)
		equal(t, rules[1].Remaining, 89700)
		failsWith(t, errorOf(c.Settle(ctx, receipt, nil)), "sent before")
	}
}

func TestASettlementIsSentAgainOnlyIfItWasRefused(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		receipt := must(l.Check(t.Context(), "ada", "simple")).Receipt
		l.setNetwork(func(context.Context, []redis.Cmder, redis.ProcessPipelineHook) error {
			return serverError("LOADING data")
		})
		failsWith(t, errorOf(l.Settle(t.Context(), receipt, nil)), "LOADING")
		l.setNetwork(unreachable)
		failsWith(t, errorOf(l.Settle(t.Context(), receipt, nil)), "unavailable")
		l.setNetwork(nil)
		failsWith(t, errorOf(l.Settle(t.Context(), receipt, nil)), "sent before")
	})
}

func TestASettlementThatCouldNotBeLoggedIsNotSentAgain(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		receipt := must(l.Check(t.Context(), "ada", "simple")).Receipt
		l.setNetwork(func(context.Context, []redis.Cmder, redis.ProcessPipelineHook) error {
			return serverError("MISCONF log")
		})
		failsWith(t, errorOf(l.Settle(t.Context(), receipt, nil)), "MISCONF")
		failsWith(t, errorOf(l.Settle(t.Context(), receipt, nil)), "sent before")
	})
}
