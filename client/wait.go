package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/util/sleep"
)

// A release can free a place long before the leases run out, so a Wait for one asks again at growing intervals.
const firstPoll, lastPoll = 10 * time.Millisecond, 500 * time.Millisecond

// Wait is Take, but sleeps as the server tells it: for RetryAfter before it asks again, and for Delay once it is allowed.
// A nil error means go ahead. It returns ErrLimited as soon as it knows that the request can never go, or not before the
// context's deadline. Under FailClosed, it returns a Failure as its error.
func (c *Client) Wait(ctx context.Context, key string, rule Rule, opts ...Option) (Decision, error) {
	countsLeases := func(string) bool { return rule.Algorithm == Concurrent }
	return wait(ctx, opts, countsLeases, func() (Decision, error) { return c.Take(ctx, key, rule, opts...) })
}

// WaitLimit is Limit, but sleeps as Wait does.
func (c *Client) WaitLimit(ctx context.Context, limiters []Limiter, opts ...Option) (Decision, error) {
	countsLeases := func(key string) bool {
		return slices.ContainsFunc(limiters, func(l Limiter) bool { return l.Key == key && l.Rule.Algorithm == Concurrent })
	}
	return wait(ctx, opts, countsLeases, func() (Decision, error) { return c.Limit(ctx, limiters, opts...) })
}

// WaitCheck is Check, but sleeps as Wait does.
func (c *Client) WaitCheck(ctx context.Context, key, policy string, opts ...Option) (Decision, error) {
	holds := hasOption(opts, holdOption, leaseIDOption)
	answers := map[string]bool{}
	countsLeases := func(rule string) bool {
		if _, asked := answers[rule]; !asked {
			answers[rule] = holds && c.mayCountLeases(ctx, key, rule)
		}
		return answers[rule]
	}
	return wait(ctx, opts, countsLeases, func() (Decision, error) { return c.Check(ctx, key, policy, opts...) })
}

// mayCountLeases asks for a rule's kind, which a check's reply leaves out. In doubt it says yes, which only costs polls.
func (c *Client) mayCountLeases(ctx context.Context, key, rule string) bool {
	info, err := c.Info(ctx, key)
	if err != nil || info == nil {
		return true
	}
	return !slices.ContainsFunc(info.Rules, func(r RuleInfo) bool { return r.Name == rule && r.Kind != string(Concurrent) })
}

func wait(ctx context.Context, opts []Option, countsLeases func(name string) bool, decide func() (Decision, error)) (Decision, error) {
	if hasOption(opts, peekOption) {
		return Decision{}, errors.New("client: a Wait does not take the option Peek")
	}
	for poll := firstPoll; ; poll = min(2*poll, lastPoll) {
		d, err := decide()
		switch {
		case err != nil:
			return d, err
		case d.Allowed:
			return sleepOffDelay(ctx, d)
		case d.Failure != nil:
			return d, d.Failure
		case d.RetryAfter == Never:
			return d, fmt.Errorf("client: %w: waiting will not help", ErrLimited)
		}
		pause := d.RetryAfter
		if !d.Blocked && countsLeases(d.Binding.Name) {
			pause = min(pause, untilNextPoll(ctx, poll))
		}
		if err := sleepInTime(ctx, pause); err != nil {
			return d, err
		}
	}
}

// untilNextPoll spreads waiters out, and hurries near the deadline so that none gives up early.
func untilNextPoll(ctx context.Context, poll time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		poll = min(poll, max(time.Until(deadline)/2, firstPoll))
	}
	return poll/2 + rand.N(poll/2)
}

// sleepOffDelay leaves the charge if it gives up, since a refund would give two callers the same moment.
func sleepOffDelay(ctx context.Context, d Decision) (Decision, error) {
	if err := sleepInTime(ctx, d.Delay); err != nil {
		return Decision{Binding: d.Binding, Rules: d.Rules}, errors.Join(err, d.Lease.Release(ctx))
	}
	return d, nil
}

func sleepInTime(ctx context.Context, d time.Duration) error {
	if deadline, ok := ctx.Deadline(); ok && d > 0 && d >= time.Until(deadline) {
		return fmt.Errorf("client: %w: a sleep of %v would pass the deadline", ErrLimited, d)
	}
	return sleep.For(ctx, d)
}
