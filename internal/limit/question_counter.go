package limit

import (
	"errors"
	"math"
	"time"

	"github.com/cellserver/cellserver/keyspace"
)

var (
	errCounter    = errors.New("a counter's limit or period is out of range")
	errNotCounted = errors.New("is a counter's, on which only the overrides BLOCK and EXEMPT work")
)

func (d *Decider) answerCounter(tx *keyspace.Tx, q *Question, key keyspace.Key, memoryFull bool) error {
	if q.Limit < 0 || q.Limit == math.MaxInt64 || q.Period < time.Millisecond || q.Period > MaxDuration {
		return errCounter
	}
	old, _, err := readText(tx, q.Key, key)
	if err != nil {
		return err
	}
	// With one more than the limit, nothing remains only once the count has passed it.
	check := &d.soleCheck
	*check = Check{old: old, Rule: Rule{Algorithm: Fixed, Count: q.Limit + 1, Period: q.Period, Cost: q.Cost, Force: true}}
	untilReset := time.Duration(check.Rule.windowEnd(tx.Now()) - tx.Now())
	q.Answer = Answer{Limit: q.Limit, Period: q.Period, RetryAfter: Never, ResetAfter: untilReset}
	d.states = d.states[:0]
	if hasHeader(old, subjectTag) {
		err = d.overrideCounter(q, old, tx.Now())
	} else {
		err = d.count(tx, q, key, memoryFull)
	}
	if err != nil || q.Peek {
		return err
	}
	d.calls.addCall(&Verdict{Limited: q.Answer.Limited, shadowed: -1})
	if q.Answer.Limited {
		d.noteRefusal(tx, q.Key)
	}
	return nil
}

func (d *Decider) count(tx *keyspace.Tx, q *Question, key keyspace.Key, memoryFull bool) error {
	check, answer := &d.soleCheck, &q.Answer
	if err := d.ask(check, tx.Now()); err != nil {
		return errAboutKey(q.Key, err)
	}
	answer.Remaining = max(check.Decision.Remaining-1, 0)
	answer.ResetAfter = max(answer.ResetAfter, check.Decision.ResetAfter) // which is later if the clock has stepped back
	if q.Cost >= 0 && check.Decision.Remaining == 0 {
		answer.Limited, answer.RetryAfter = true, answer.ResetAfter
	}
	switch state, expiry := check.outcome(false); {
	case !q.Writes(), check.old == nil && state == nil:
	case check.old != nil || !memoryFull:
		store(tx, key, state, expiry)
	case !answer.Limited:
		return ErrMemoryFull
	}
	return nil
}

// overrideCounter is for a key that CL.OVERRIDE has made while it had no count.
func (d *Decider) overrideCounter(q *Question, state []byte, now int64) error {
	switch err := d.takeSubject(q.Key, d.copyOf(state), now); {
	case err != nil:
		return err
	case d.subject.override(block, nil) != nil:
		q.Answer.Limited = true
	case d.subject.override(exemption, nil) != nil:
		q.Answer.Remaining = q.Limit
	default:
		return errAboutKey(q.Key, errNotCounted)
	}
	return nil
}
