package limit

import (
	"bytes"
	"fmt"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

// DecidePolicy checks or settles a request: it charges all of the subject's rules or none, and sets the Verdict.
func (d *Decider) DecidePolicy(tx *keyspace.Tx, r *PolicyRequest, catalog *Catalog, memoryFull bool) error {
	old, steady, err := d.open(tx, r, catalog)
	if err != nil {
		return err
	}
	if !r.settles && (d.plan.block != nil || d.plan.exempt) {
		return d.decideByOverride(tx, r)
	}
	renews, err := d.askAll(r, tx.Now())
	if err != nil || r.Peek {
		return err
	}
	var state []byte
	var expiry int64
	if steady {
		state, expiry = d.steadyState(r)
	} else {
		d.closeAccounts(r)
		state, expiry = d.subjectState()
	}
	if memoryFull && !r.Verdict.Limited && r.needsRoom(func(*Check) bool { return old == nil }) {
		return ErrMemoryFull
	}
	if !bytes.Equal(state, old) && (old != nil || !memoryFull) {
		store(tx, r.Key, state, expiry)
	}
	if !r.settles && !renews && !r.forces {
		d.countCheck(tx, r, true)
	}
	return nil
}

// open makes the request's checks ready to be asked. It fills d.subject, unless the subject is steady.
func (d *Decider) open(tx *keyspace.Tx, r *PolicyRequest, catalog *Catalog) (old []byte, steady bool, err error) {
	file := catalog.current.Load()
	named := file.find(r.policy)
	d.states = d.states[:0]
	if old, _, err = readText(tx, r.Name, r.Key); err != nil {
		return nil, false, err
	}
	if named != nil {
		d.plan.follow(named, r)
		if r.openSteady(named, old, tx.Now()) {
			return old, true, d.plan.setTerms(r, file)
		}
	}
	old = d.copyOf(old) // the reply may have names from it
	if err = d.takeSubject(r.Name, old, tx.Now()); err != nil {
		return nil, false, err
	}
	if named == nil {
		// A call may be in flight when its policy leaves the file.
		if s := &d.subject; !r.settles || len(s.accounts) == 0 || !bytes.Equal(s.policy, r.policy) {
			return nil, false, file.errNoPolicy(r.policy)
		}
		d.plan.follow(&Policy{Name: string(r.policy)}, r)
	}
	err = d.plan.adapt(r, &d.subject, file, &catalog.Calendars)
	if err == nil {
		err = d.plan.setTerms(r, file)
	}
	if err == nil {
		err = d.openAccounts(r, &catalog.Calendars, tx.Now())
	}
	return old, false, err
}

func (r *PolicyRequest) errAboutRule(rule []byte, err error) error {
	return fmt.Errorf("rule '%s' of %w", words.Quote(rule), errAboutKey(r.Name, err))
}

// askAll sets the Verdict. A check with the ID of a live lease only renews that, unless the lease is a shadow's.
func (d *Decider) askAll(r *PolicyRequest, now int64) (renews bool, err error) {
	var takenAt int64
	for i := range r.Checks {
		check := &r.Checks[i]
		if err := d.askUnlessIdle(check, r.settles, now); err != nil {
			return false, r.errAboutRule(check.Name, err)
		}
		if check.Decision.Held && !r.settles && !check.Rule.Shadow {
			renews, takenAt = true, max(takenAt, check.Decision.TakenAt)
		}
	}
	if renews {
		r.At = takenAt
		return true, d.renewOnly(r, now)
	}
	if !r.settles {
		r.At = now
	}
	if r.question != nil {
		r.question.refuseLongWaits(r.Checks)
	}
	return false, d.sumUp(&r.Request, now)
}

func (d *Decider) renewOnly(r *PolicyRequest, now int64) error {
	for i := range r.Checks {
		check := &r.Checks[i]
		check.Rule.Cost, check.Rule.besideCharge = 0, false
		if err := d.askUnlessIdle(check, true, now); err != nil {
			return r.errAboutRule(check.Name, err)
		}
	}
	return d.sumUp(&r.Request, now)
}

// askUnlessIdle leaves a rule alone if a call that follows a check, to settle or renew it, has nothing for that rule.
// A Cost of 0 would set the rate of a bucket that has cooled, and so make a wait longer.
func (d *Decider) askUnlessIdle(check *Check, followsCheck bool, now int64) error {
	if !followsCheck || check.Rule.Cost != 0 || check.Rule.Algorithm == Concurrent {
		return d.ask(check, now)
	}
	check.idle, check.next = true, nil
	return check.Rule.look(&check.Decision, d.states, check.old, now)
}

// decideByOverride answers the check of a subject that is blocked or exempt, and changes nothing.
func (d *Decider) decideByOverride(tx *keyspace.Tx, r *PolicyRequest) error {
	for i := range r.Checks {
		check := &r.Checks[i]
		if err := check.Rule.look(&check.Decision, d.states, check.old, tx.Now()); err != nil {
			return r.errAboutRule(check.Name, err)
		}
	}
	r.At, r.Verdict = tx.Now(), Verdict{RetryAfter: Never, shadowed: -1}
	if block := d.plan.block; block != nil {
		r.Verdict.Limited = true
		if block.expiry != keyspace.NoExpiry {
			r.Verdict.RetryAfter = millis(block.millisLeft(tx.NowMillis()))
		}
	}
	if !r.Peek {
		d.countCheck(tx, r, false)
	}
	return nil
}

func (d *Decider) countCheck(tx *keyspace.Tx, r *PolicyRequest, rulesWereAsked bool) {
	d.calls.addCall(&r.Verdict)
	d.countPolicy(d.plan.policy, &r.Request, rulesWereAsked)
	if r.Verdict.Limited || r.Verdict.shadowed >= 0 {
		d.noteRefusal(tx, r.Name)
	}
}
