package limit

import (
	"math"
	"time"
)

func (r *Rule) windowEnd(moment int64) int64 {
	return later(moment-moment%int64(r.Period), uint64(r.Period))
}

func (r *Rule) decideFixed(d *Decision, dst, state []byte, now int64) ([]byte, error) {
	var n [3]int64
	if state != nil {
		count, err := readState(state, n[:])
		if err == nil && count != len(n) {
			err = errNoState
		}
		if err != nil {
			return dst, err
		}
	}
	changedAt, storedEnd, spent := n[0], later(n[0], uint64(n[1])), n[2]
	// The two ends differ only if the period has changed.
	forgottenAt := min(storedEnd, r.windowEnd(changedAt))
	if now >= forgottenAt || spent == 0 {
		changedAt, forgottenAt, spent = now, now, 0
	}

	d.Limit, d.Remaining, d.ResetAfter = r.Count, left(r.Count, uint64(spent)), time.Duration(forgottenAt-now)
	switch {
	case r.Cost > d.Remaining:
		d.Limited = true
		if r.Cost <= r.Count {
			d.RetryAfter = d.ResetAfter
		}
		return dst, nil
	case spent+r.Cost <= 0:
		d.Remaining, d.ResetAfter = r.Count, 0
		return dst, nil
	case r.Cost > 0:
		changedAt = max(now, changedAt) // the clock may have stepped back
		forgottenAt = r.windowEnd(changedAt)
	}
	if forgottenAt == math.MaxInt64 {
		return dst, ErrOverflow
	}
	spent += r.Cost
	d.Remaining, d.ResetAfter, d.Expiry = left(r.Count, uint64(spent)), time.Duration(forgottenAt-now), forgottenAt
	return appendState(dst, Fixed, changedAt, forgottenAt-changedAt, spent), nil
}
