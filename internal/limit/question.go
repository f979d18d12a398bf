package limit

import (
	"time"

	"github.com/cellserver/cellserver/keyspace"
)

// A Question is what a front door asks about one key: a subject's under a Policy, or else a counter's.
type Question struct {
	Key []byte

	Policy []byte
	// ChargesRefusal charges the policy's rules past their limits, as a counter always is.
	ChargesRefusal bool
	// Patience is the longest wait in a policy's queue. A request that would wait longer is refused.
	Patience time.Duration

	// Limit is what a counter allows in each fixed window of Period, and may be 0.
	Limit  int64
	Period time.Duration

	// Cost is for every rule. 0 only asks whether the limit is reached, and a negative one refunds.
	Cost int64
	// Shadow tells that the door will pass a refusal over, so that it is counted as a shadow's.
	Shadow bool
	// Peek asks for the answer, and changes and counts nothing.
	Peek bool

	// One of these is set when the question has been decided.
	Answer Answer
	Err    error
}

// An Answer describes the counter, or the rule that binds.
type Answer struct {
	Limited bool
	// Limit is 0 if a policy has no rule to describe: the subject is blocked or exempt, or all its rules are shadows.
	Limit, Remaining int64
	// Period is the time in which Limit is allowed, or 0 if no time says that.
	Period time.Duration

	RetryAfter, ResetAfter, Wait time.Duration
}

// Writes is false of a question that leaves its key as it is.
func (q *Question) Writes() bool { return !q.Peek && q.Cost != 0 }

// FirstError is nil if all the questions have been answered.
func FirstError(questions []Question) error {
	for i := range questions {
		if err := questions[i].Err; err != nil {
			return err
		}
	}
	return nil
}

// Answer decides a question, given its key as the engine has hashed it.
func (d *Decider) Answer(tx *keyspace.Tx, q *Question, key keyspace.Key, room *PolicyRequest, catalog *Catalog, memoryFull bool) (err error) {
	if len(q.Policy) == 0 {
		err = d.answerCounter(tx, q, key, memoryFull)
	} else {
		room.Key = key
		err = d.answerPolicy(tx, q, room, catalog, memoryFull)
	}
	if err == nil && q.Shadow && q.Answer.Limited && !q.Peek {
		d.calls.passOverRefusal()
	}
	return err
}
