package engine

import (
	"errors"
	"strings"

	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/keyspace"
)

// A transaction is a client's queue of requests, which will run as one.
type transaction struct {
	queue  []Request
	bytes  int
	shards keyspace.Shards
	flags  Flags // that any of the requests has
	lacked Flags // that any of them lacks
	failed bool  // a request was rejected
	// placement is that of all the keys, in a cluster.
	placement placement
}

// addFlagsTo has the request that runs the queue admitted and locked as its requests would be.
func (t *transaction) addFlagsTo(f Flags) Flags {
	return f&^(t.lacked&AnyTime) | t.flags&(Write|DenyOOM|Exclusive)
}

// InTransaction reports whether the client's requests are being queued.
func (s *Session) InTransaction() bool { return s.multi != nil }

// BeginTransaction starts queueing.
func (s *Session) BeginTransaction() { s.multi = new(transaction) }

func (c *Call) getsQueued() bool { return c.Session.multi != nil && c.flags&NotQueued == 0 }

func (c *Call) enqueue() {
	t := c.Session.multi
	c.Out.Status("QUEUED")
	if t.failed {
		return
	}
	const sliceHeader, requestSize = 24, 80
	t.bytes += requestSize
	for _, arg := range c.Args {
		t.bytes += len(arg) + sliceHeader
	}
	t.queue = append(t.queue, c.copyRequest())
	t.shards |= c.shards()
	if c.checks&checkSlot != 0 {
		t.placement = t.placement.with(c.placement())
	}
	t.flags |= c.flags
	t.lacked |= ^c.flags
	c.Session.enforceQueryLimit(0)
}

// RunQueue ends the transaction, and answers for its requests. It is for a row with the flag RunsQueue.
func (c *Call) RunQueue() error {
	s := c.Session
	t := s.multi
	s.multi = nil
	watchBroken := c.Tx.Unwatch(&s.watch)
	switch {
	case t.failed:
		return ReplyError("EXECABORT Transaction discarded because of previous errors.")
	case watchBroken:
		c.Out.NullArray()
		return nil
	}
	c.Out.Array(len(t.queue))
	c.routeQueued(t.queue)
	if c.Engine.Stopped() {
		return script.ErrStopped // one of its scripts was cut short, and none of it is kept
	}
	return nil
}

func (c *Call) routeQueued(queue []Request) {
	request, flags, src := c.Request, c.flags, c.source
	defer func() {
		c.Request, c.flags = request, flags
		c.takeFrom(src)
	}()
	c.takeFrom(fromQueue)
	for _, c.Request = range queue {
		c.route()
	}
}

// abortTransaction answers a request to run the queue that was not admitted.
func (c *Call) abortTransaction(cause error) error {
	if t := c.Session.multi; t != nil {
		for i := range t.queue {
			c.countIfDecision(&t.queue[i], cause)
		}
	}
	c.DropTransaction()
	if _, isMisrouted := errors.AsType[misrouted](cause); isMisrouted {
		return cause
	}
	return ReplyError("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(cause.Error(), "ERR "))
}

// DropTransaction forgets the queue, if there is one, and the watches.
func (c *Call) DropTransaction() {
	c.Session.multi = nil
	c.DropWatches()
}

// Watch makes the client's next transaction fail if the key changes first.
func (c *Call) Watch(key keyspace.Key) { c.Tx.Watch(&c.Session.watch, key) }

// DropWatches gives up the request's locks, unless there are no watches, as inside a transaction.
func (c *Call) DropWatches() {
	if w := &c.Session.watch; w.Len() > 0 {
		c.Tx.Commit()
		c.Tx.Begin(w.Shards())
		c.Tx.Unwatch(w)
		c.Tx.Commit()
	}
}
