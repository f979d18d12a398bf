package engine

import "github.com/cellserver/cellserver/internal/limit"

// A decision is the working memory of one call of Decide.
type decision struct {
	Call
	// charge and peek are its rows, which no table has.
	charge, peek Command
	request      *limit.Request
}

func newDecision(e *Engine) *decision {
	d := &decision{Call: Call{Engine: e, Session: &Session{engine: e}, Tx: e.keyspace.NewTx(), Decider: &limit.Decider{Totals: e.totals}}}
	d.takeFrom(fromDoor)
	d.charge = Command{Name: "decide", Arity: -2, Flags: Write | Brief | Decides, Keys: []KeySpec{{First: 1, Step: 1, ToEnd: true}}, Run: d.run}
	d.peek = d.charge
	d.peek.Flags = d.charge.Flags.AsRead()
	return d
}

func (d *decision) run(c *Call) error {
	for i := range d.request.Checks {
		d.request.Checks[i].Key = c.Key(1 + i)
	}
	return c.Decider.Decide(c.Tx, d.request, c.MemoryFull)
}

// Decide is the limiter for a front door that does not speak RESP. The request takes the
// route of a client's, and is in the log when Decide returns. Any goroutine may call it,
// and waits there while a pause holds the request.
//
// The error is one of package limit, a refusal such as [ErrReadOnly], or [ErrStopped].
func (e *Engine) Decide(db int, request *limit.Request) (limit.Verdict, error) {
	if db < 0 || int64(db) >= e.host.Settings.Load().Databases {
		return limit.Verdict{}, ErrNoSuchDB
	}
	if err := request.Validate(); err != nil {
		return limit.Verdict{}, err
	}
	d := e.decisions.Get().(*decision)
	defer d.recycle()
	d.request, d.Tx.DB, d.Cmd = request, db, &d.charge
	if request.Peek {
		d.Cmd = &d.peek
	}
	d.Args = append(d.Args, nil) // in place of a name
	for i := range request.Checks {
		d.Args = append(d.Args, request.Checks[i].Name)
	}
	d.routeAfterPause()
	wrote := d.takeWrite()
	d.Tx.Release()
	d.Decider.Flush()
	if err := e.commitLog(); err != nil && wrote {
		e.failedDecisions.add(err)
		return limit.Verdict{}, err
	}
	if d.outlivedTerm() {
		e.failedDecisions.add(errClusterDown)
		return limit.Verdict{}, errClusterDown
	}
	if d.failure != nil {
		return limit.Verdict{}, d.failure
	}
	return request.Verdict, nil
}

func (d *decision) routeAfterPause() {
	for d.route(); d.held; d.route() {
		eased := d.Engine.pause.eased
		d.held = false
		d.Tx.Release()
		select {
		case <-eased:
		case <-d.Engine.done:
		}
	}
}

func (d *decision) recycle() {
	d.Tx.Release()
	clear(d.Args)
	d.Args, d.Out.Buf = d.Args[:0], d.Out.Buf[:0]
	d.request, d.failure, d.term = nil, nil, nil
	d.Engine.decisions.Put(d)
}
