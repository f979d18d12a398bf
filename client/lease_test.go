package client_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cellserver/cellserver/client"
)

func awaitLoss(t *testing.T, lease *client.Lease) (cause error) {
	t.Helper()
	select {
	case <-lease.Context().Done():
	case <-time.After(time.Hour):
	}
	cause = context.Cause(lease.Context())
	if !errors.Is(cause, client.ErrLeaseLost) {
		t.Errorf("the lease's context has the cause %v", cause)
	}
	return cause
}

func TestALeaseRenewsItselfUntilItIsReleased(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		limiters := []client.Limiter{{"a", oneAtATime}, {"b", oneAtATime}, {"rate", client.Rule{Count: 9, Period: 900 * time.Hour}}}
		lease := must(l.Limit(t.Context(), limiters)).Lease
		time.Sleep(5*time.Minute + time.Second)
		succeeds(t, lease.Context().Err())
		for _, key := range []string{"a", "b"} {
			equal(t, must(l.Take(t.Context(), key, oneAtATime)).RetryAfter, 29*time.Second)
		}
		equal(t, must(l.Info(t.Context(), "rate")).Rules[0].Spent, 1)

		succeeds(t, lease.Release(t.Context()))
		equal(t, context.Cause(lease.Context()), context.Canceled)
		equal(t, must(l.Limit(t.Context(), limiters, client.Peek())).Allowed, true)
		l.sent()
		succeeds(t, lease.Release(t.Context()))
		time.Sleep(time.Hour)
		equal(t, l.sent(), nil)
	})
}

func TestAPolicysLeaseIsMeasuredInTheSameRoundTrip(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		lease := must(l.Check(t.Context(), "ada", "free", client.LeaseID("call-1"))).Lease
		equal(t, lease.ID(), "call-1")
		time.Sleep(25 * time.Second)
		equal(t, l.sent(), [][]string{{"cl.check", "cl.renew"}, {"cl.renew"}, {"cl.renew"}})
	})
}

func TestALeaseThatHoldsNothingIsNeverLost(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		ctx := t.Context()
		succeeds(t, l.SetOverride(ctx, "exempt", client.Override{Kind: client.OverrideExempt}))
		shadow := oneAtATime
		shadow.Shadow = true
		leases := []*client.Lease{
			must(l.Check(ctx, "ada", "simple", client.Hold())).Lease,
			must(l.Check(ctx, "exempt", "free", client.Hold())).Lease,
			must(l.Take(ctx, "free of cost", oneAtATime, client.Cost(0))).Lease,
			must(l.Take(ctx, "over a shadow", shadow, client.Cost(2))).Lease,
		}
		l.setNetwork(unreachable)
		leases = append(leases, must(l.Take(ctx, "failed open", oneAtATime)).Lease)
		l.setNetwork(nil)
		time.Sleep(time.Minute)
		l.sent()
		time.Sleep(time.Hour)
		equal(t, l.sent(), nil)
		for _, lease := range leases {
			succeeds(t, lease.Context().Err())
		}
	})
}

func TestTheHolderIsToldOfALeaseThatIsTakenAway(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		lease := must(l.Check(t.Context(), "ada", "free", client.Hold())).Lease
		equal(t, must(l.Release(t.Context(), "ada", lease.ID())), true)
		equal(t, errors.Is(awaitLoss(t, lease), client.ErrUnavailable), false)
		equal(t, l.elapsed(), 10*time.Second)
		equal(t, must(l.Info(t.Context(), "ada")).Rules[0].Spent, 1)
	})
}

func TestALeaseOutlivesAShortOutageButNotALongOne(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		lease := must(l.Take(t.Context(), "k", oneAtATime)).Lease
		l.setNetwork(unreachable)
		time.Sleep(27500 * time.Millisecond)
		l.setNetwork(lateBy(50 * time.Millisecond))
		time.Sleep(time.Second) // the renewal at 28 s succeeds
		l.setNetwork(unreachable)
		equal(t, errors.Is(awaitLoss(t, lease), client.ErrUnavailable), true)
		equal(t, l.elapsed(), 58*time.Second)
	})
}

func TestALeaseIsNotRenewedPastItsContext(t *testing.T) {
	onTimeline(t, client.FailOpen, func(t *testing.T, l *timeline) {
		ctx, cancel := context.WithCancel(t.Context())
		forgotten := must(l.Take(ctx, "forgotten", oneAtATime)).Lease
		released := must(l.Take(ctx, "released", oneAtATime)).Lease
		cancel()
		succeeds(t, released.Release(ctx))
		equal(t, must(l.Info(t.Context(), "released")), nil)
		equal(t, must(l.Take(t.Context(), "forgotten", oneAtATime)).Allowed, false)
		time.Sleep(oneAtATime.Period + time.Second)
		equal(t, must(l.Renew(t.Context(), "forgotten", forgotten.ID())), 0)
	})
}

func TestALeaseThatWasGrantedTooLateIsGivenBack(t *testing.T) {
	onTimeline(t, client.FailClosed, func(t *testing.T, l *timeline) {
		l.setNetwork(lateBy(time.Second))
		d := must(l.Check(t.Context(), "ada", "free", client.Hold()))
		equal(t, d, client.Decision{Failure: d.Failure})
		equal(t, l.sent(), [][]string{{"cl.check", "cl.renew"}, {"cl.release"}})
		l.setNetwork(nil)
		equal(t, must(l.Check(t.Context(), "ada", "free", client.Hold())).Allowed, true)
	})
}

func TestALeaseWithAChosenIDIsKeptForARetry(t *testing.T) {
	onTimeline(t, client.FailClosed, func(t *testing.T, l *timeline) {
		l.setNetwork(lateBy(time.Second))
		equal(t, must(l.Check(t.Context(), "ada", "free", client.LeaseID("call-1"))).Allowed, false)
		l.setNetwork(nil)
		time.Sleep(time.Second)
		equal(t, must(l.Check(t.Context(), "ada", "free", client.LeaseID("call-1"))).Rules[0].Remaining, 59)
	})
}
