package client_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/client"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func leasesAt(t *testing.T, c *client.Client, key string) (count int) {
	if info := must(c.Info(t.Context(), key)); info != nil {
		for _, rule := range info.Rules {
			count += len(rule.Leases)
		}
	}
	return count
}

// overtaken holds back only the next batch, as a stall of its connection does.
func overtaken(d time.Duration) pipelineHook {
	var used atomic.Bool
	return func(ctx context.Context, cmds []redis.Cmder, send redis.ProcessPipelineHook) error {
		if !used.Swap(true) {
			time.Sleep(d)
		}
		return send(context.WithoutCancel(ctx), cmds)
	}
}

func TestALeaseThatIsGrantedAfterItsReleaseIsGivenBack(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		l.setNetwork(overtaken(5 * time.Second))
		must(l.Check(t.Context(), "ada", "free", client.Hold()))
		equal(t, l.sent(), [][]string{{"cl.check", "cl.renew"}, {"cl.release"}})
		l.setNetwork(overtaken(5 * time.Second))
		must(l.Take(t.Context(), "k", oneAtATime))
		time.Sleep(15 * time.Second)
		equal(t, leasesAt(t, l.Client, "ada"), 0)
		equal(t, leasesAt(t, l.Client, "k"), 0)
		equal(t, must(l.Info(t.Context(), "ada")).Rules[0].Spent, 1)
	})
}

func TestAReleaseThatIsLostIsRepeated(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		ctx := t.Context()
		released := must(l.Limit(ctx, []client.Limiter{{"a", oneAtATime}, {"b", oneAtATime}}))
		settled := must(l.Check(ctx, "ada", "free", client.Hold()))
		l.setNetwork(unreachable)
		equal(t, errors.Is(released.Lease.Release(ctx), client.ErrUnavailable), true)
		equal(t, errors.Is(errorOf(l.Settle(ctx, settled.Receipt, map[string]int64{"requests": 5})), client.ErrUnavailable), true)
		time.Sleep(10 * time.Second)
		l.setNetwork(nil)
		time.Sleep(time.Second)
		for _, key := range []string{"a", "b", "ada"} {
			equal(t, leasesAt(t, l.Client, key), 0)
		}
		equal(t, must(l.Info(ctx, "ada")).Rules[0].Spent, 1)
	})
}

func TestOnlyTheCallerReleasesAChosenID(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		ctx := t.Context()
		d := must(l.Check(ctx, "ada", "free", client.LeaseID("call-1")))
		l.setNetwork(unreachable)
		failsWith(t, errorOf(l.Settle(ctx, d.Receipt, nil)), "unavailable")
		failsWith(t, d.Lease.Release(ctx), "unavailable")
		l.setNetwork(nil)
		time.Sleep(15 * time.Second)
		equal(t, leasesAt(t, l.Client, "ada"), 1)
		succeeds(t, d.Lease.Release(ctx))
		equal(t, leasesAt(t, l.Client, "ada"), 0)
	})
}

func TestReleasesForADeadServerEnd(t *testing.T) {
	onTimeline(t, client.FailClosed, func(t *testing.T, l *timeline) {
		l.setNetwork(unreachable)
		for range 10 {
			must(l.Take(t.Context(), "k", oneAtATime))
		}
		l.sent()
		time.Sleep(time.Hour)
		equal(t, len(l.sent()), 240) // two pipelines a second, for two minutes
	})
}

func TestReleasesForADeadServerDoNotPileUp(t *testing.T) {
	onTimeline(t, client.FailClosed, func(t *testing.T, l *timeline) {
		l.setNetwork(unreachable)
		limiters := slices.Repeat([]client.Limiter{{"k", oneAtATime}}, 101)
		for range 100 {
			must(l.Limit(t.Context(), limiters))
		}
		l.sent()
		l.setNetwork(func(_ context.Context, cmds []redis.Cmder, _ redis.ProcessPipelineHook) error {
			for _, cmd := range cmds {
				cmd.(interface{ SetVal(any) }).SetVal(int64(1))
			}
			return nil
		})
		time.Sleep(time.Hour)
		equal(t, len(slices.Concat(l.sent()...)), 10_000)
	})
}

func TestAStallLeavesNoLease(t *testing.T) {
	srv := startServer(t)
	network := testkit.NewProxy(t, srv.Addr())
	direct := connect(t, srv)
	c := newClient(t, redis.NewClient(&redis.Options{Addr: network.Addr}), client.Config{FailMode: client.FailOpen})
	var held client.Decision
	testkit.Eventually(t, func() error {
		held = must(c.Check(t.Context(), "ada", "free", client.Hold()))
		if !held.Allowed {
			return errors.New("refused")
		}
		return held.Failure
	})

	network.Stall(true)
	must(c.Check(t.Context(), "bob", "free", client.Hold()))
	failsWith(t, held.Lease.Release(t.Context()), "unavailable")
	network.Stall(false)
	testkit.Eventually(t, func() error {
		if must(direct.Info(t.Context(), "bob")) == nil {
			return errors.New("the check has not arrived")
		}
		if left := leasesAt(t, direct, "ada") + leasesAt(t, direct, "bob"); left > 0 {
			return fmt.Errorf("%d leases are left", left)
		}
		return nil
	})
}
