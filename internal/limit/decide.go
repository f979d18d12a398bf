package limit

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

// ErrMemoryFull refuses a request that would be allowed, but needs a new key.
var ErrMemoryFull = errors.New("there is no room for another limiter")

// A WrongTypeError is about a key that holds no string.
type WrongTypeError struct{ Name, Type string }

func (e *WrongTypeError) Error() string { return fmt.Sprintf("'%s' is a %s", e.Name, e.Type) }

// A Decider applies limits to keys, for one goroutine. Its methods need a
// transaction that has the keys' shards. After an error nothing has changed.
type Decider struct {
	// Totals are where Flush counts the decisions. They may be nil.
	Totals *Totals

	allowed, refused int64 // since the last Flush
	refusals         int64 // ever, which tells one from the next for sampling
	states           []byte
	trial            trial
}

// A Verdict answers a Request. It is the decision of the rule that binds, with
// the longest Wait of all.
type Verdict struct {
	Decision
	// Binding is the index of that rule's check.
	Binding int
}

// Decide checks every rule of a valid request, charges all of them or none, and sets its Verdict.
func (d *Decider) Decide(tx *keyspace.Tx, r *Request, memoryFull bool) error {
	d.states = d.states[:0]
	binding, wait := 0, time.Duration(0)
	for i := range r.Checks {
		check := &r.Checks[i]
		if err := d.check(tx, check); err != nil {
			return err
		}
		if check.Decision.bindsBefore(&r.Checks[binding].Decision) {
			binding = i
		}
		wait = max(wait, check.Decision.Wait)
	}
	limited := r.Checks[binding].Decision.Limited
	switch {
	case r.Peek:
	case limited:
		d.countRefusal(tx, r.Checks[binding].Name)
	case memoryFull && r.createsKey():
		return ErrMemoryFull
	default:
		d.allowed++
		d.charge(tx, r)
	}
	if limited {
		wait = 0
	}
	r.Verdict.Decision = r.Checks[binding].Decision
	r.Verdict.Binding, r.Verdict.Wait = binding, wait
	return nil
}

// check asks one rule, and keeps its new state for charge.
func (d *Decider) check(tx *keyspace.Tx, check *Check) (err error) {
	v := tx.Get(check.Key)
	if v.Object != nil {
		return &WrongTypeError{words.Quote(check.Name), v.Type()}
	}
	if v.Exists && v.Text == nil {
		v.Text = []byte{} // nil would stand for a missing key
	}
	check.start = len(d.states)
	if d.states, err = check.Rule.Decide(&check.Decision, d.states, v.Text, tx.Now()); err != nil {
		return fmt.Errorf("key '%s' %w", words.Quote(check.Name), err)
	}
	check.end = len(d.states)
	check.unchanged = check.Rule.Cost <= 0 && bytes.Equal(v.Text, d.states[check.start:])
	check.createsKey = !v.Exists && !check.unchanged
	return nil
}

// bindsBefore reports whether d, rather than other, is the decision to tell the caller about.
func (d *Decision) bindsBefore(other *Decision) bool {
	switch {
	case d.Limited != other.Limited:
		return d.Limited
	case d.Limited:
		return uint64(d.RetryAfter) > uint64(other.RetryAfter) // so Never is the longest
	}
	return d.Remaining < other.Remaining
}

func (d *Decider) charge(tx *keyspace.Tx, r *Request) {
	for i := range r.Checks {
		switch check := &r.Checks[i]; {
		case check.unchanged:
		case check.Decision.Expiry == keyspace.NoExpiry:
			tx.Delete(check.Key)
		default:
			tx.SetString(check.Key, d.states[check.start:check.end], WholeMillis(time.Duration(check.Decision.Expiry)))
		}
	}
}

// WholeMillis rounds up, and gives -1 for Never.
func WholeMillis(d time.Duration) int64 {
	if d <= 0 {
		return int64(d)
	}
	return (d - 1).Milliseconds() + 1
}
