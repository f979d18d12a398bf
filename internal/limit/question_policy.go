package limit

import (
	"errors"
	"time"

	"github.com/cellserver/cellserver/keyspace"
)

func (d *Decider) answerPolicy(tx *keyspace.Tx, q *Question, r *PolicyRequest, catalog *Catalog, memoryFull bool) error {
	r.beginQuestion(q)
	r.Peek = !q.Writes()
	if err := d.DecidePolicy(tx, r, catalog, memoryFull); err != nil {
		return err
	}
	overridden := d.plan.block != nil || d.plan.exempt
	if q.Cost == 0 && !q.Peek {
		d.countCheck(tx, r, !overridden)
	}
	if binding := &r.Checks[r.Verdict.Binding]; q.Cost == 0 && !r.Verdict.Limited {
		// It has been asked about a cost of 1.
		if err := binding.Rule.look(&binding.Decision, d.states, binding.old, tx.Now()); err != nil {
			return r.errAboutRule(binding.Name, err)
		}
	}
	q.Answer = r.answer(overridden)
	if q.ChargesRefusal && q.Writes() && q.Answer.Limited && !overridden {
		return d.chargeRefusal(tx, q, r, catalog, memoryFull)
	}
	return nil
}

// chargeRefusal lets the refusal stand uncharged if the debt cannot be stored, since an error might let the request pass.
func (d *Decider) chargeRefusal(tx *keyspace.Tx, q *Question, r *PolicyRequest, catalog *Catalog, memoryFull bool) error {
	r.beginQuestion(q)
	r.forces = true
	switch err := d.DecidePolicy(tx, r, catalog, memoryFull); {
	case errors.Is(err, ErrMemoryFull), errors.Is(err, ErrOverflow):
		return nil
	case err != nil:
		return err
	}
	afterwards := Question{Key: q.Key, Policy: q.Policy, Peek: true}
	err := d.answerPolicy(tx, &afterwards, r, catalog, memoryFull)
	q.Answer = afterwards.Answer
	q.Answer.Limited = true
	return err
}

func (r *PolicyRequest) beginQuestion(q *Question) {
	r.begin(q.Key, q.Policy)
	r.question = q
}

// costOfEachRule has a cost of 0 peek at 1, since a policy always allows a cost of 0.
func (q *Question) costOfEachRule() int64 {
	if q.Cost == 0 {
		return 1
	}
	return q.Cost
}

func (q *Question) refuseLongWaits(checks []Check) {
	for i := range checks {
		if d := &checks[i].Decision; !d.Limited && d.Wait > q.Patience {
			d.Limited, d.Remaining, d.RetryAfter, d.Wait = true, 0, d.Wait-q.Patience, 0
		}
	}
}

func (r *PolicyRequest) answer(overridden bool) Answer {
	a := Answer{Limited: r.Verdict.Limited, RetryAfter: r.Verdict.RetryAfter, Wait: r.Verdict.Wait}
	binding := &r.Checks[r.Verdict.Binding]
	if !overridden && !binding.Rule.Shadow {
		a.Limit, a.Remaining, a.ResetAfter = binding.Decision.Limit, binding.Decision.Remaining, binding.Decision.ResetAfter
		a.Period = binding.Rule.periodOf(a.Limit)
	}
	return a
}

// periodOf is 0 unless the limit is the rule's count, as the capacity of a bucket need not be.
func (r *Rule) periodOf(limit int64) time.Duration {
	switch {
	case limit != r.Count:
		return 0
	case r.Calendar != nil:
		return r.Calendar.UsualLength()
	}
	return r.Period
}
