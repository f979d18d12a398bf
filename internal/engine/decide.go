package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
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
	return e.decide(ctx, questions, true)
}

// DecideAtOnce is Decide for the questions of many callers. It puts off those that are held, so that the rest need not wait.
func (e *Engine) DecideAtOnce(questions []limit.Question) error {
	return e.decide(context.Background(), questions, false)
}

func (e *Engine) decide(ctx context.Context, questions []limit.Question, waits bool) (err error) {
	d := e.decisions.Get().(*decision)
	defer d.recycle()
	var heldUntil time.Time
	var putOff map[string]error
	for i := range questions {
		q := &questions[i]
		if q.Err = putOff[string(q.Key)]; q.Err != nil {
			continue
		}
		d.take(q)
		d.route()
		switch {
		case d.held && waits:
			heldUntil = cmp.Or(heldUntil, time.Now().Add(LongestHold))
			d.routeAfterPause(ctx, heldUntil)
		case d.held:
			d.held, d.failure = false, errTryAgain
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
		e.withdraw(questions, err)
	}
	if d.outlivedTerm() {
		e.withdraw(questions, errClusterDown)
	}
	for i := range questions {
		err = cmp.Or(err, questions[i].Err)
	}
	return err
}

func (d *decision) take(q *limit.Question) {
	d.question, d.failure, d.Cmd = q, nil, &d.peek
	if q.Writes() {
		d.Cmd = &d.charge
	}
	d.Args[1], d.first = q.Key, d.Engine.keyspace.Key(q.Key)
}

func (d *decision) routeAfterPause(ctx context.Context, until time.Time) {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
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

// withdraw fails the questions that were answered, since what they did may be lost.
func (e *Engine) withdraw(questions []limit.Question, err error) {
	for i := range questions {
		if q := &questions[i]; q.Err == nil {
			q.Err = err
			e.failedDecisions.add(err)
		}
	}
}

func (d *decision) recycle() {
	d.Tx.Release()
	d.Subject.Reset()
	d.Args[1], d.Out.Buf = nil, d.Out.Buf[:0]
	d.question, d.failure, d.term = nil, nil, nil
	d.Engine.decisions.Put(d)
}
