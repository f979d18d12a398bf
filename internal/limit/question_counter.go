package limit

import (
	"errors"
	"math"
	"time"

	"github.com/cellserver/cellserver/keyspace"
)

var errCounter = errors.New("a counter's limit or period is out of range")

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
	d.states = d.states[:0]
	if err := d.ask(check, tx.Now()); err != nil {
		return errAboutKey(q.Key, err)
	}
	untilReset := time.Duration(check.Rule.windowEnd(tx.Now()) - tx.Now())
	q.Answer = Answer{Limit: q.Limit, Remaining: max(check.Decision.Remaining-1, 0), Period: q.Period, RetryAfter: Never, ResetAfter: untilReset}
	if q.Cost >= 0 && (check.Decision.Remaining == 0 || check.Decision.Limited) {
		q.Answer.Limited, q.Answer.RetryAfter = true, untilReset
	}
	if q.Peek {
		return nil
	}
	switch state, expiry := check.outcome(false); {
	case q.Cost == 0, old == nil && state == nil:
	case old != nil || !memoryFull:
		store(tx, key, state, expiry)
	case !q.Answer.Limited:
		return ErrMemoryFull
	}
	d.calls.addCall(&Verdict{Limited: q.Answer.Limited, shadowed: -1})
	if q.Answer.Limited {
		d.noteRefusal(tx, q.Key)
	}
	return nil
}
