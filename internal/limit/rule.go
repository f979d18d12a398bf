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

	"github.com/cellserver/cellserver/internal/limit/calendar"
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
	Weighted  bool
	// Shadow is for whoever sums decisions up: this rule's own is the same with or without it.
	Shadow   bool
	inPolicy bool
	Count    int64
	// Capacity is for Bucket, and for Leaky, where it is the queue's length plus one.
	Capacity int64
	// Period is the length of a lease for Concurrent. Quota has a Calendar in its place.
	Period   time.Duration
	Calendar *calendar.Calendar
	Cells    int

	Warmup, Penalty, PenaltyUpTo time.Duration

	// The rest is the request's.

	Cost    int64
	MaxWait time.Duration
	// ID names a lease.
	ID []byte
	// At is the moment to which Cost belongs, if HasAt.
	At           int64
	HasAt, Force bool
	// replans carries a subject's state over to this rule. If its limit is new, trims cuts what is spent down to that.
	replans, trims bool
	// besideCharge means that another rule of the subject is charged, so that a lock-out applies at any Cost.
	besideCharge bool
	// looks asks for the state as a refusal leaves it, where a Cost of 0 would apply this rule to it.
	looks bool
}

// A Decision answers one request.
type Decision struct {
	Limited bool
	// Penalized means that the refusal begins a lock-out, and so has a new state to store.
	Penalized bool
	// Held means that the request's lease was live already, since TakenAt.
	Held    bool
	TakenAt int64

	Limit, Remaining int64

	RetryAfter, ResetAfter, Wait time.Duration

	// Expiry is the moment from which the new state says nothing, or 0 if that is now.
	// If Penalized, the old state's expiry holds as well.
	Expiry int64
}

// Decide takes a key's state, which is nil if the key is missing, and fills in d. If the request
// is allowed or Penalized, and Expiry is not 0, next is dst with the new state appended.
func (r *Rule) Decide(d *Decision, dst, state []byte, now int64) (next []byte, err error) {
	if r.Penalty > 0 || state != nil && !hasHeader(state, r.Algorithm) {
		return r.decideWithPenalty(d, dst, state, now)
	}
	*d = Decision{RetryAfter: Never}
	return r.Algorithm.descriptor().decide(r, d, dst, state, now)
}

// look fills in d with the state as it stands, whatever the request asks. It writes past the end of scratch.
func (r *Rule) look(d *Decision, scratch, state []byte, now int64) error {
	asked := *r // since a copy that Decide is given would be allocated
	r.chargeNothing()
	r.looks = true
	_, err := r.Decide(d, scratch, state, now)
	*r = asked
	d.Expiry = 0
	return err
}

func (r *Rule) chargeNothing() {
	r.Cost, r.ID = 0, nil
	r.HasAt, r.besideCharge = false, false
}

// hasLimitOf is true of rules that allow as much in the same time, however they are spelt and whatever their other options.
func (r *Rule) hasLimitOf(other *Rule) bool {
	sameDates := r.Calendar == nil || other.Calendar != nil && r.Calendar.String() == other.Calendar.String()
	return r.Count == other.Count && r.Capacity == other.Capacity && r.Period == other.Period && sameDates
}

// later adds, and stops at the largest moment.
func later(moment int64, by uint64) int64 {
	return moment + int64(min(by, uint64(math.MaxInt64-moment)))
}

// left is what a limit has left when so much is spent.
func left(limit int64, spent uint64) int64 { return limit - int64(min(spent, uint64(limit))) }
