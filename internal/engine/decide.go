package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/keyspace"
)

// LongestHold is how long a front door's question waits for a pause to end, or for another node.
const LongestHold = 5 * time.Second

var errHeldTooLong = errors.New("writes are paused, or the key's slot is changing hands")

// errTryAgain is what DecideAtOnce says in place of waiting.
const errTryAgain ReplyError = "TRYAGAIN writes are paused, or the key's slot is changing hands"

// IsPutOff is true of this or another node's error for a question that has not run, and is to be asked again or elsewhere.
func IsPutOff(err error) bool {
	return err != nil && (strings.HasPrefix(err.Error(), "MOVED ") || strings.HasPrefix(err.Error(), "TRYAGAIN "))
}

// A decision is the working memory of one call of Decide.
type decision struct {
	Call
	// charge and peek are its rows, which no table has.
	charge, peek Command
	question     *limit.Question
	keys         []keyspace.Key
}

func newDecision(e *Engine) *decision {
	d := &decision{Call: Call{Engine: e, Session: &Session{engine: e}, Tx: e.keyspace.NewTx(), Decider: &limit.Decider{Totals: e.totals}}}
	d.takeFrom(fromDoor)
	d.Args, d.firstAt, d.onlyKey = make([][]byte, 2), 1, true // the first is in place of a name
	d.charge = Command{Name: "decide", Arity: 2, Flags: Write | Brief | Decides, Keys: []KeySpec{{First: 1, Step: 1}}, Run: d.run}
	d.peek = d.charge
	d.peek.Flags = d.charge.Flags.AsRead()
	return d
}

func (d *decision) run(c *Call) error {
	err := c.Decider.Answer(c.Tx, d.question, c.first, &c.Subject, &c.Engine.policies, c.MemoryFull)
	if err != nil {
		return LimitError(err)
	}
	return nil
}

// Decide is the limiter for a front door that does not speak RESP. Each question is decided by itself, in database 0.
// It takes the route of a client's request, and is in the log when Decide returns. Any goroutine may call it, and
// waits there while a pause holds a question, until ctx ends or LongestHold has passed.
//
// It sets each question's Answer or Err, and returns the first Err. That is the error that a client would get, or [ErrStopped].
// Once a question [IsPutOff], so are the later ones about its key, which would otherwise overtake it.
func (e *Engine) Decide(ctx context.Context, questions []limit.Question) error {
	e.gathering.decide(e, questions)
	if slices.ContainsFunc(questions, isHeld) {
		e.decideAfterPause(ctx, questions)
	}
	return limit.FirstError(questions)
}

func isHeld(q limit.Question) bool { return errors.Is(q.Err, errTryAgain) }

func (e *Engine) decideAfterPause(ctx context.Context, questions []limit.Question) {
	ctx, cancel := context.WithTimeout(ctx, LongestHold)
	defer cancel()
	var held []limit.Question
	for _, q := range questions {
		if isHeld(q) {
			held = append(held, q)
		}
	}
	e.decide(held, func(d *decision) { d.routeAfterPause(ctx) })
	for i := range questions {
		if isHeld(questions[i]) {
			questions[i], held = held[0], held[1:]
		}
	}
}

// DecideAtOnce is Decide for the questions of many callers. It puts off those that are held, so that the rest need not wait.
func (e *Engine) DecideAtOnce(questions []limit.Question) {
	e.decide(questions, func(d *decision) { d.held, d.failure = false, errTryAgain })
}

func (e *Engine) decide(questions []limit.Question, whenHeld func(*decision)) {
	d := e.decisions.Get().(*decision)
	defer d.recycle()
	d.prefetch(questions)
	var putOff map[string]error
	for i := range questions {
		q := &questions[i]
		d.Tx.NextPrefetched()
		if q.Err = putOff[string(q.Key)]; q.Err != nil {
			continue
		}
		d.take(q, d.keys[i])
		if d.route(); d.held {
			whenHeld(d)
		}
		if q.Err = d.failure; IsPutOff(q.Err) {
			if putOff == nil {
				putOff = map[string]error{}
			}
			putOff[string(q.Key)] = q.Err
		}
	}
	wrote := d.takeWrite()
	d.Tx.Release()
	d.Decider.Flush()
	if err := e.commitLog(); err != nil && wrote {
		e.withdraw(questions, err, (*limit.Question).Writes)
	}
	if d.outlivedTerm() {
		e.withdraw(questions, errClusterDown, func(*limit.Question) bool { return true })
	}
}

func (d *decision) prefetch(questions []limit.Question) {
	for i := range questions {
		d.keys = append(d.keys, d.Engine.keyspace.Key(questions[i].Key))
	}
	if len(d.keys) > 1 {
		d.Tx.Prefetch(d.keys)
	}
}

func (d *decision) take(q *limit.Question, key keyspace.Key) {
	d.question, d.failure, d.Cmd = q, nil, &d.peek
	if q.Writes() {
		d.Cmd = &d.charge
	}
	d.Args[1], d.first = q.Key, key
}

func (d *decision) routeAfterPause(ctx context.Context) {
	for d.held {
		eased := d.Engine.pause.eased
		d.held = false
		d.Tx.Release()
		select {
		case <-eased:
		case <-d.Engine.done:
		case <-ctx.Done():
			d.endInError(errHeldTooLong)
			return
		}
		d.route()
	}
}

// withdraw fails questions that were answered, since what they did may be lost.
func (e *Engine) withdraw(questions []limit.Question, err error, isAffected func(*limit.Question) bool) {
	for i := range questions {
		if q := &questions[i]; q.Err == nil && isAffected(q) {
			q.Err = err
			e.failedDecisions.add(err)
		}
	}
}

func (d *decision) recycle() {
	d.Tx.Release()
	d.Subject.Reset()
	clear(d.keys)
	d.keys, d.first = d.keys[:0], keyspace.Key{}
	d.Args[1], d.Out.Buf = nil, d.Out.Buf[:0]
	d.question, d.failure, d.term = nil, nil, nil
	d.Engine.decisions.Put(d)
}
