// Package gcra is the arithmetic of the generic cell rate algorithm, as pure
// functions. A limiter's whole state is one moment: when it is full again.
// Moments are nanoseconds since 1970, as from [time.Time.UnixNano].
//
// [Throttle] is the decision behind CL.THROTTLE. The caller stores the state,
// and sees to it that the decisions on one limiter come one at a time.
package gcra

import (
	"errors"
	"math"
	"time"

	"github.com/cellserver/cellserver/internal/util/wide"
)

var (
	// ErrZeroRate means that the count or the period is 0, or that the rate is
	// over one request a nanosecond.
	ErrZeroRate = errors.New("gcra: zero rate")
	// ErrOverflow means that the limit, the time between requests or the state
	// to be stored does not fit in 64 bits.
	ErrOverflow = errors.New("gcra: out of range")
)

// Never is the RetryAfter of a request that is allowed, or that can never fit.
const Never time.Duration = -1

// A Rule lets Count requests pass every PeriodSeconds, and MaxBurst+1 at once.
// These are the arguments of CL.THROTTLE.
type Rule struct {
	MaxBurst, Count, PeriodSeconds int64
}

// A Decision answers one request.
type Decision struct {
	Limited   bool
	Limit     int64
	Remaining int64
	// RetryAfter is how long until the same request would pass, or Never.
	RetryAfter time.Duration
	// ResetAfter is how long until the limiter is full again. After an allowed
	// request, the state to store is now + ResetAfter.
	ResetAfter time.Duration
}

// Throttle decides a request that costs quantity, on a limiter whose state is
// fullAt, or 0 if it has none. A negative quantity gives tokens back.
// Neither fullAt nor now may be negative.
func Throttle(fullAt, now int64, rule Rule, quantity int64) (Decision, error) {
	interval, err := rule.interval()
	if err != nil {
		return Decision{}, err
	}
	if rule.MaxBurst == math.MaxInt64 {
		return Decision{}, ErrOverflow
	}
	limit := rule.MaxBurst + 1
	owed := max(fullAt-now, 0)
	if interval < 0 || limit < 0 {
		return Decision{Limited: true, Limit: limit, RetryAfter: Never, ResetAfter: time.Duration(owed)}, nil
	}

	limited, retryAfter := true, Never
	wanted := wide.Of(uint64(owed)).Step(quantity, uint64(interval))
	excess := wanted.Minus(wide.Product(uint64(interval), uint64(limit)))
	switch {
	case excess.IsZero():
		if wanted.Uint64() > uint64(math.MaxInt64-now) {
			return Decision{}, ErrOverflow
		}
		limited, owed = false, int64(wanted.Uint64())
	case quantity <= limit:
		// The cost is within the window, so the excess is at most what is owed.
		retryAfter = time.Duration(excess.Uint64())
	}
	spent := (uint64(owed) + uint64(interval) - 1) / uint64(interval)
	remaining := max(limit-int64(spent), 0)
	return Decision{Limited: limited, Limit: limit, Remaining: remaining, RetryAfter: retryAfter, ResetAfter: time.Duration(owed)}, nil
}

// interval is the time that one token takes to come back. A rule that lets
// nothing through, because its rate is negative, has the interval -1.
func (r Rule) interval() (int64, error) {
	if r.Count == 0 {
		return 0, ErrZeroRate
	}
	interval, _ := wide.Product(wide.Magnitude(r.PeriodSeconds), uint64(time.Second)).Divide(wide.Magnitude(r.Count))
	switch {
	case interval == 0:
		return 0, ErrZeroRate
	case (r.Count < 0) != (r.PeriodSeconds < 0):
		return -1, nil
	case interval > math.MaxInt64:
		return 0, ErrOverflow
	}
	return int64(interval), nil
}
