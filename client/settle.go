package client

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// A Receipt records an allowed Check, for Settle. Its fields are enough for another process to settle it.
type Receipt struct {
	Key, Policy string
	// At is the server's time of the check. It is zero if the check failed open.
	At time.Time
	// Costs has what each rule of the check was charged. Settle changes no other rule.
	Costs   map[string]int64
	LeaseID string

	lease   *Lease
	settled atomic.Bool
}

// Settle corrects a check to the true costs, given by the name of the rule, and releases its lease. A rule that is
// left out stays as it was charged. It returns the new state of the subject's rules, which after a change of
// plan may be others than the check's, or nothing for a check that failed open.
//
// It goes ahead even if ctx has ended, because the work was done. A receipt can be sent again only if the server
// refused it. With no reply, or with MISCONF, it may have been charged.
func (c *Client) Settle(ctx context.Context, receipt *Receipt, trueCosts map[string]int64) ([]RuleState, error) {
	if receipt == nil {
		return nil, errors.New("client: CL.SETTLE: there is no receipt, since no check was charged")
	}
	r := newRequest("CL.SETTLE", receipt.Key, receipt.Policy, receipt.At.UnixMilli())
	differences, err := receipt.differences(trueCosts)
	if err != nil {
		return nil, r.wrap(errors.Join(err, c.releaseLeaseOf(ctx, receipt)))
	}
	if receipt.settled.Swap(true) {
		return nil, r.wrap(errors.New("the receipt was sent before"))
	}
	if receipt.At.IsZero() {
		return nil, receipt.lease.Release(ctx)
	}
	wasHeld := receipt.lease.end()
	r.args = appendCosts(r.args, differences)
	r.args = appendIfSet(r.args, "ID", receipt.LeaseID)
	answer, err := ask(context.WithoutCancel(ctx), c, r, readCheck)
	if err == nil {
		return answer.Rules, nil
	}
	if changedNothing(err) {
		receipt.settled.Store(false)
	}
	if wasHeld {
		receipt.lease.releaseFailed(err)
	}
	if errors.Is(err, ErrUnavailable) {
		return nil, err // a release would only add to the wait
	}
	return nil, errors.Join(err, c.releaseLeaseOf(ctx, receipt))
}

// releaseLeaseOf goes by the ID for a receipt that came from another process.
func (c *Client) releaseLeaseOf(ctx context.Context, receipt *Receipt) error {
	if receipt.lease != nil || receipt.LeaseID == "" {
		return receipt.lease.Release(ctx)
	}
	_, err := c.Release(context.WithoutCancel(ctx), receipt.Key, receipt.LeaseID)
	return err
}

func (r *Receipt) differences(trueCosts map[string]int64) (map[string]int64, error) {
	differences := make(map[string]int64, len(trueCosts))
	for rule, cost := range trueCosts {
		charged, wasChecked := r.Costs[rule]
		if !wasChecked {
			differences[rule] = 0 // it is still named, so that the server reports a name that no policy has
			continue
		}
		difference := cost - charged
		if (difference < cost) != (charged > 0) {
			return nil, fmt.Errorf("the costs of rule %q differ by more than 64 bits hold", rule)
		}
		differences[rule] = difference
	}
	return differences, nil
}
