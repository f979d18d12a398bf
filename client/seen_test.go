package client_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/client"
)

func TestSeenSet(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, c *client.Client, srv *celltest.Server) {
		ctx, s := t.Context(), c.SeenSet("events", time.Minute, 1e-15)
		equal(t, must(s.Peek(ctx, "a")), false)
		equal(t, must(s.RecordMany(ctx)), nil)
		equal(t, must(c.Info(ctx, "events")), nil)

		equal(t, must(s.Record(ctx, "a")), false)
		equal(t, must(s.RecordMany(ctx, "a", "PEEK", "PEEK", "")), []bool{true, false, true, false})
		equal(t, must(s.PeekMany(ctx, "b", "b", "")), []bool{false, false, true})

		srv.FastForward(20 * time.Second)
		info := must(c.Info(ctx, "events"))
		equal(t, info, &client.Info{Kind: "SEEN", Seen: &client.SeenInfo{
			Window: time.Minute, ErrorRate: 1e-15, Items: 3, Bytes: max(info.Seen.Bytes, 1), ResetAfter: 40 * time.Second,
		}})
		srv.FastForward(40 * time.Second)
		equal(t, must(s.Peek(ctx, "a")), true)
		srv.FastForward(15 * time.Second)
		equal(t, must(s.Record(ctx, "a")), false)
	})
}

func TestASeenSetsWindowIsRoundedUp(t *testing.T) {
	c := connect(t, startServer(t))
	for given, want := range map[time.Duration]time.Duration{
		1: time.Millisecond, time.Millisecond: time.Millisecond, time.Second + 1: 1001 * time.Millisecond,
	} {
		must(c.SeenSet(given.String(), given, 0.01).Record(t.Context(), "a"))
		equal(t, must(c.Info(t.Context(), given.String())).Seen.Window, want)
	}
}

func TestASeenSetRefusesBadTerms(t *testing.T) {
	c, ctx := connect(t, startServer(t)), t.Context()
	for _, window := range []time.Duration{0, -1, math.MinInt64, math.MaxInt64} {
		failsWith(t, errorOf(c.SeenSet("k", window, 0.01).Record(ctx, "a")), "window")
	}
	for _, rate := range []float64{0, 1, math.NaN()} {
		failsWith(t, errorOf(c.SeenSet("k", time.Minute, rate).Peek(ctx, "a")), "error_rate")
	}
	failsWith(t, errorOf(c.SeenSet("k", time.Minute, 0.01).RecordMany(ctx, make([]string, 100_001)...)), "at most")
	equal(t, must(c.Info(ctx, "k")), nil)
}

func TestFailModeDoesNotAnswerForASeenSet(t *testing.T) {
	for _, mode := range []client.FailMode{client.FailOpen, client.FailClosed} {
		onTimeline(t, mode, func(t *testing.T, l *timeline) {
			l.setNetwork(unreachable)
			seen, err := l.SeenSet("k", time.Minute, 0.01).Record(t.Context(), "a")
			equal(t, seen, false)
			equal(t, errors.Is(err, client.ErrUnavailable), true)
			equal(t, len(l.sent()), 1)
		})
	}
}

func TestTooFewAnswersAreAnError(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		l.setNetwork(func(_ context.Context, cmds []redis.Cmder, _ redis.ProcessPipelineHook) error {
			cmds[0].(interface{ SetVal(any) }).SetVal([]any{int64(1)})
			return nil
		})
		failsWith(t, errorOf(l.SeenSet("k", time.Minute, 0.01).RecordMany(t.Context(), "a", "b")), "the reply has")
		failsWith(t, errorOf(l.Filter("f").ExistsMany(t.Context(), "a", "b")), "the reply has")
	})
}

func TestConcurrentRecordsTravelTogetherAndOneIsFirst(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		l.setNetwork(lateBy(time.Millisecond))
		s := l.SeenSet("k", time.Minute, 1e-9)
		seen := make([]bool, 4)
		var callers sync.WaitGroup
		for i := range seen {
			callers.Go(func() { seen[i] = must(s.Record(t.Context(), "a")) })
			synctest.Wait()
		}
		callers.Wait()
		equal(t, seen, []bool{false, true, true, true})
		equal(t, l.sent(), [][]string{{"cl.seen"}, {"cl.seen", "cl.seen", "cl.seen"}})
	})
}

func TestASeenSetKeepsToItsKeysServer(t *testing.T) {
	one, other := startServer(t).Addr(), startServer(t).Addr()
	for kind, rdb := range map[string]redis.UniversalClient{
		"ring":    redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"1": one, "2": other}}),
		"cluster": clusterOf(one, other),
	} {
		c := newClient(t, rdb, patient)
		for i := range 20 {
			key := fmt.Sprint(kind, i)
			s := c.SeenSet(key, time.Minute, 1e-9)
			equal(t, must(s.Record(t.Context(), "a")), false)
			equal(t, must(s.PeekMany(t.Context(), "b", "a")), []bool{false, true})
			equal(t, must(rdb.Exists(t.Context(), key).Result()), 1)
		}
	}
}
