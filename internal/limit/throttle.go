package limit

import (
	"errors"
	"strconv"

	"github.com/cellserver/cellserver/gcra"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

// ErrNotThrottle is about a string that is not the state of CL.THROTTLE.
var ErrNotThrottle = errors.New("the key holds a string that is not the state of CL.THROTTLE")

// A Throttle is a request to redis-cell's limiter, which has a state and a rounding of its own.
type Throttle struct {
	Name     []byte
	Key      keyspace.Key
	Rule     gcra.Rule
	Quantity int64
	// Decision is the answer, once the request is decided.
	Decision gcra.Decision
}

// Throttle decides r, and charges it if it is allowed. It passes on the errors of package gcra.
func (d *Decider) Throttle(tx *keyspace.Tx, r *Throttle, memoryFull bool) (err error) {
	fullAt, packed := tx.Limiter(r.Key)
	if !packed {
		if fullAt, err = r.stateAsText(tx); err != nil {
			return err
		}
	}
	r.Decision, err = gcra.Throttle(fullAt, tx.Now(), r.Rule, r.Quantity)
	switch {
	case err != nil:
		return err
	case r.Decision.Limited:
		d.countRefusal(tx, r.Name)
	case r.Decision.ResetAfter == 0:
		d.allowed++
		tx.Delete(r.Key)
	case memoryFull && !tx.Inspect(r.Key).Exists:
		return ErrMemoryFull
	default:
		d.allowed++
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

// ParseCellInt allows a plus sign and leading zeros, as redis-cell does.
func ParseCellInt(text []byte) (int64, bool) {
	if n, ok := number.ParseInt(text); ok {
		return n, true
	}
	if len(text) > words.MaxQuoted {
		return 0, false
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}
