package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/util/sleep"
)

var errLeaseGone = errors.New("the server no longer has it")

// keep renews one place until the lease ends, and ends the lease if the place is lost.
func (l *Lease) keep(p place) {
	renewed := l.claim.since
	for sleep.For(l.ctx, time.Until(renewed.Add(p.lasts/3))) == nil {
		var err error
		renewed, p.lasts, err = l.renewInTime(p, renewed.Add(p.lasts))
		if err == nil {
			continue
		}
		if !p.shadow {
			l.cancel(fmt.Errorf("client: %w: key %q: %w", ErrLeaseLost, p.key, err))
		}
		return
	}
}

// renewInTime keeps trying until the place may have run out. A renewal counts from when it was
// sent, so the holder hears of a loss no later than the server gives the place to another.
func (l *Lease) renewInTime(p place, expiry time.Time) (sent time.Time, lasts time.Duration, err error) {
	ctx, cancel := context.WithDeadline(l.ctx, expiry)
	defer cancel()
	failure := fmt.Errorf("%w: no renewal was answered in time", ErrUnavailable)
	for ctx.Err() == nil {
		sent = time.Now()
		lasts, err = l.client.Renew(ctx, p.key, l.claim.id)
		switch {
		case err == nil && lasts <= 0:
			return sent, 0, errLeaseGone
		case err == nil:
			return sent, lasts, nil
		case ctx.Err() == nil:
			failure = err
		}
		_ = sleep.For(ctx, min(p.lasts/10, time.Second)) // the loop sees the context's end
	}
	return sent, 0, failure
}
