// Package limit decides whether a request may pass.
//
// An algorithm is a pure function of a state, the time and a [Rule]; docs/limit.md
// specifies them. A [Decider] applies them to keys, for any way into the server.
//
// Everything is in integers. Moments are nanoseconds since 1970.
package limit

import (
	"errors"
	"math"
	"time"
)

const (
	// MaxDuration bounds a Rule's times, so that three times one fits in an int64.
	MaxDuration = 1e12 * time.Millisecond
	// MaxCells bounds Rule.Cells.
	MaxCells = 100

	// Never is the RetryAfter of a request that is allowed, or that can never fit.
	Never time.Duration = -1
)

// ErrOverflow refuses a charge whose state would last past the largest moment.
var ErrOverflow = errors.New("would not be paid off before the year 2262")

// A Rule is one limit, and what a request asks of it. Count, Capacity and Period
// are positive, and so is Cells for Sliding.
type Rule struct {
	Algorithm Algorithm
	Count     int64
	// Capacity is for Bucket, and for Leaky, where it is the queue's length plus one.
	Capacity int64
	Cost     int64

	Period, Warmup, MaxWait time.Duration

	Cells    int
	Weighted bool
}

// A Decision answers one request.
type Decision struct {
	Limited          bool
	Limit, Remaining int64

	RetryAfter, ResetAfter, Wait time.Duration

	// Expiry is the moment from which the new state says nothing, or 0 if that is now.
	Expiry int64
}

func (r *Rule) valid() bool {
	kind := r.Algorithm.descriptor()
	inRange := r.Count > 0 && time.Millisecond <= r.Period && r.Period <= MaxDuration && 0 <= r.MaxWait && r.MaxWait <= MaxDuration
	return kind != nil && inRange && (kind.valid == nil || kind.valid(r))
}

// Decide takes a key's state, which is nil if the key is missing, and fills in d. If the request
// is allowed and Expiry is not 0, next is dst with the new state appended.
func (r *Rule) Decide(d *Decision, dst, state []byte, now int64) (next []byte, err error) {
	*d = Decision{RetryAfter: Never}
	kind := r.Algorithm.descriptor()
	if err := kind.checkHeader(state); err != nil {
		return dst, err
	}
	return kind.decide(r, d, dst, state, now)
}

// later adds, and stops at the largest moment.
func later(moment int64, by uint64) int64 {
	return moment + int64(min(by, uint64(math.MaxInt64-moment)))
}

// left is what a limit has left when so much is spent.
func left(limit int64, spent uint64) int64 { return limit - int64(min(spent, uint64(limit))) }
