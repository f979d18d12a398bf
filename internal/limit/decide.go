package limit

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/value"
	"github.com/cellserver/cellserver/keyspace"
)

// ErrMemoryFull refuses a request that would be allowed, but needs a new key, or adds to many leases.
var ErrMemoryFull = errors.New("there is no room for another limiter")

// A WrongTypeError is about a key that holds no string.
type WrongTypeError struct{ Name, Type string }

func (e *WrongTypeError) Error() string { return fmt.Sprintf("'%s' is a %s", e.Name, e.Type) }

// A Decider applies limits to keys, for one goroutine. Its methods need a
// transaction that has the keys' shards. After an error nothing has changed.
type Decider struct {
	// Totals are where Flush counts the decisions. Without them, do not call it.
	Totals *Totals

	// These are counted since the last Flush.
	calls    tally
	policies []policyTally
	refusals int64 // ever, which tells one from the next for sampling
	// states holds what a request has read and worked out. It only grows meanwhile, so slices of it stay good.
	states  []byte
	subject subject
	plan    plan
	// soleCheck is room for renewing, releasing or counting.
	soleCheck Check
	trial     trial
}

// Decide checks every rule of a request, charges all of them or none, and sets its Verdict.
func (d *Decider) Decide(tx *keyspace.Tx, r *Request, memoryFull bool) (err error) {
	d.states = d.states[:0]
	for i := range r.Checks {
		check := &r.Checks[i]
		if check.old, check.oldExpiry, err = readText(tx, check.Name, check.Key); err != nil {
			return err
		}
		if len(r.Checks) > 1 {
			check.old = d.copyOf(check.old)
		}
		if err = d.ask(check, tx.Now()); err != nil {
			return errAboutKey(check.Name, err)
		}
	}
	if err = d.sumUp(r, tx.Now()); err != nil || r.Peek {
		return err
	}
	v := &r.Verdict
	if memoryFull && !v.Limited && r.needsRoom(func(c *Check) bool { return c.old == nil }) {
		return ErrMemoryFull
	}
	d.calls.addCall(v)
	if v.Limited {
		d.noteRefusal(tx, r.Checks[v.Binding].Name)
	} else if v.shadowed >= 0 {
		d.noteRefusal(tx, r.Checks[v.shadowed].Name)
	}
	for i := range r.Checks {
		check := &r.Checks[i]
		if state, expiry := check.outcome(v.Limited); !bytes.Equal(state, check.old) && (check.old != nil || !memoryFull) {
			store(tx, check.Key, state, expiry)
		}
	}
	return nil
}

// readText returns a key's string, which is good until the Tx is next used.
func readText(tx *keyspace.Tx, name []byte, key keyspace.Key) (text []byte, expiry int64, err error) {
	v := tx.Get(key)
	return v.Text, v.Expiry, checkText(name, v.Text, v.Object, v.Exists)
}

func (d *Decider) copyOf(text []byte) []byte { return d.keep(append(d.states, text...)) }

// checkText refuses a value that is not ours, before anyone copies it. So only a missing key's text is nil.
func checkText(name, text []byte, object value.Object, exists bool) error {
	switch {
	case object != nil:
		return &WrongTypeError{words.Quote(name), object.Type()}
	case exists && letterOf(text) == 0 && len(text) != throttleDigits:
		return errAboutKey(name, errNoState)
	}
	return nil
}

func errAboutKey(name []byte, err error) error {
	return fmt.Errorf("key '%s' %w", words.Quote(name), err)
}

// keep takes d.states with something appended, and returns that, or nil if it is nothing.
func (d *Decider) keep(grown []byte) (added []byte) {
	if len(grown) > len(d.states) {
		added = grown[len(d.states):len(grown):len(grown)]
	}
	d.states = grown
	return added
}

// ask has one rule decide, and keeps its new state.
func (d *Decider) ask(check *Check, now int64) error {
	grown, err := check.Rule.Decide(&check.Decision, d.states, check.old, now)
	check.next = d.keep(grown)
	if err != nil && check.Rule.Shadow {
		return d.excuseShadow(check, err, now)
	}
	return err
}

// excuseShadow takes a charge that is too large for a refusal, since a shadow must not fail the call.
func (d *Decider) excuseShadow(check *Check, err error, now int64) error {
	if !errors.Is(err, ErrOverflow) && !errors.Is(err, errTooManyLeases) {
		return err
	}
	err = check.Rule.look(&check.Decision, d.states, check.old, now)
	check.Decision.Limited = true
	return err
}

// needsRoom is true of an allowed request that a full server refuses.
func (r *Request) needsRoom(isNew func(*Check) bool) bool {
	const fewLeases = 4 << 10 // bytes
	for i := range r.Checks {
		check := &r.Checks[i]
		addsToMany := check.Rule.Algorithm == Concurrent && !check.Decision.Held && len(check.next) > max(len(check.old), fewLeases)
		if check.next != nil && !check.Rule.Shadow && (isNew(check) || addsToMany) {
			return true
		}
	}
	return false
}

// store deletes the key for a state that is nil.
func store(tx *keyspace.Tx, key keyspace.Key, state []byte, expiry int64) {
	if state == nil {
		tx.Delete(key)
	} else {
		tx.SetString(key, state, expiry)
	}
}

// WholeMillis rounds up, and gives -1 for Never.
func WholeMillis(d time.Duration) int64 {
	if d <= 0 {
		return int64(d)
	}
	return (d - 1).Milliseconds() + 1
}

func millisUntil(moment, now int64) int64 { return WholeMillis(time.Duration(max(moment-now, 0))) }
