package limit

import (
	"errors"
	"strconv"

	"github.com/cellserver/cellserver/gcra"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

// ErrNotThrottle is about a string that is not the state of CL.THROTTLE.
var ErrNotThrottle = errors.New("the key holds a string that is not the state of CL.THROTTLE")

// A Throttle is a request to redis-cell's limiter, which has a state and a rounding of its own.
type Throttle struct {
	Name []byte
	Key  keyspace.Key
	ThrottleTerms
	// Decision is the answer, once the request is decided.
	Decision gcra.Decision
}

// ThrottleTerms are what a Throttle asks of its key.
type ThrottleTerms struct {
	Rule     gcra.Rule
	Quantity int64
}

// Throttle decides r, and charges it if it is allowed. It passes on the errors of package gcra.
func (d *Decider) Throttle(tx *keyspace.Tx, r *Throttle, memoryFull bool) (err error) {
	fullAt, packed := tx.Limiter(r.Key)
	if !packed {
		if fullAt, err = r.stateAsText(tx); err != nil {
			return err
		}
	}
	decision, err := gcra.Throttle(fullAt, tx.Now(), r.Rule, r.Quantity)
	if err != nil {
		return err
	}
	// Field by field: a copy of the whole would have to wait for the stores that made it.
	r.Decision.Limited, r.Decision.Limit, r.Decision.Remaining = decision.Limited, decision.Limit, decision.Remaining
	r.Decision.RetryAfter, r.Decision.ResetAfter = decision.RetryAfter, decision.ResetAfter
	switch {
	case r.Decision.Limited:
		d.calls.refused++
		d.noteRefusal(tx, r.Name)
	case r.Decision.ResetAfter == 0:
		d.calls.allowed++
		tx.Delete(r.Key)
	case memoryFull && !tx.Inspect(r.Key).Exists:
		return ErrMemoryFull
	default:
		d.calls.allowed++
		tx.SetLimiter(r.Key, tx.Now()+int64(r.Decision.ResetAfter))
	}
	return nil
}

func (r *Throttle) stateAsText(tx *keyspace.Tx) (fullAt int64, err error) {
	v := tx.Get(r.Key)
	if v.Object != nil {
		return 0, &WrongTypeError{words.Quote(r.Name), v.Type()}
	}
	fullAt, ok := ParseCellInt(v.Text)
	if !ok || fullAt < 0 {
		return 0, ErrNotThrottle
	}
	return fullAt, nil
}

// ParseCellInt allows a plus sign and leading zeros, as redis-cell does. It reads plain digits
// itself: the checks of number.ParseInt would add about 3% to the instructions of a CL.THROTTLE.
func ParseCellInt(text []byte) (n int64, ok bool) {
	const alwaysFits = 18 // digits
	if len(text) == 0 || len(text) > alwaysFits {
		return parseAnyInt(text)
	}
	for _, c := range text {
		digit := c - '0'
		if digit > 9 {
			return parseAnyInt(text)
		}
		n = n*10 + int64(digit)
	}
	return n, true
}

func parseAnyInt(text []byte) (int64, bool) {
	if len(text) > words.MaxQuoted {
		return 0, false
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}
