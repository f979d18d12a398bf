package engine

import (
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/util/yield"
	"github.com/cellserver/cellserver/keyspace"
)

// A blocked request waits for a key. It has no goroutine: the request that brings the key runs it again.
type blocked struct {
	waiting
	inLine  keyspace.Waiter
	request Request
	db      int
	resp3   bool
	shards  keyspace.Shards
	// outOfLine says that the request which brought a key has taken it out of its lines, so the session need not.
	outOfLine atomic.Bool
}

// Block has the request run again, Nested, as soon as one of the arguments from first up to end names a key
// of that type, and otherwise answers a null array after the timeout. It is for the same requests as Wait.
func (c *Call) Block(first, end int, typeName string, timeout time.Duration) {
	b := &blocked{request: c.copyRequest(), db: c.Tx.DB, resp3: c.Out.RESP3, shards: c.shards()}
	b.session, b.inLine.Owner = c.Session, b
	if c.checks&checkSlot != 0 {
		b.placement = c.placement()
	}
	for i := first; i < end; i++ {
		c.Tx.Await(&b.inLine, c.Key(i), typeName)
	}
	b.timeOut = func() { b.end(replyTimedOut) }
	timer := time.AfterFunc(timeout, b.timeOut)
	b.release = func() {
		timer.Stop()
		if !b.outOfLine.Load() {
			go b.leaveLines() // a script or a load may hold the keyspace, and must not hold up the reply
		}
	}
	c.startWaiting(&b.waiting)
}

func replyTimedOut(c *Call) error {
	c.Out.NullArray()
	return nil
}

func (b *blocked) leaveLines() {
	tx := b.session.engine.keyspace.NewTx()
	tx.Begin(b.shards)
	defer tx.Release()
	tx.StopAwaiting(&b.inLine)
}

// commitServing is Commit for a request that has brought keys which others wait for. They are served
// first, in the order they came, so that no other request gets between, and woken once the log has the effects.
func (c *Call) commitServing() {
	var answers []func()
	for next := c.Tx.NextWaiter(); next != nil && !c.Engine.Stopped(); next = c.Tx.NextWaiter() {
		b := next.Owner.(*blocked)
		unbroken := c.Tx.Extend(b.shards)
		if !unbroken || c.Tx.NextWaiter() != next {
			continue // the line may have changed meanwhile, or the key expired
		}
		c.Tx.StopAwaiting(next)
		b.outOfLine.Store(true)
		if b.session.isGone() {
			b.end(hangUp)
			continue
		}
		claimed := b.claim()
		if claimed {
			reply := b.runAgain(c.Tx)
			answers = append(answers, func() { b.answer(reply) })
		}
	}
	c.Tx.Commit()
	for i, answer := range answers {
		if (i+1)%deliveriesPerTurn == 0 {
			c.Tx.Release()
			yield.ToNetwork()
		}
		answer()
	}
}

func hangUp(c *Call) error {
	c.Session.HangUp()
	return nil
}

// A probedConn knows of a closed connection before its own goroutine has noticed.
type probedConn interface{ PeerIsGone() bool }

// isGone keeps an element from being taken for a client that will never get it.
func (s *Session) isGone() bool {
	conn, canProbe := s.conn.(probedConn)
	return s.killed.Load() || canProbe && conn.PeerIsGone()
}

// runAgain runs on another session's goroutine, so a stand-in takes the place of the client's.
func (b *blocked) runAgain(tx *keyspace.Tx) (reply func(*Call) error) {
	s := b.session
	standIn := &Session{engine: s.engine, id: s.id}
	standIn.user.Store(s.user.Load())
	standIn.restricted.Store(s.restricted.Load())
	again := &Call{Request: b.request, Tx: tx, Session: standIn, Engine: s.engine}
	again.takeFrom(fromLine)
	again.Out.RESP3 = b.resp3

	db, origin := tx.DB, tx.Origin
	tx.DB, tx.Origin = b.db, s
	again.route()
	tx.DB, tx.Origin = db, origin

	return func(c *Call) error {
		c.Out.Buf = append(c.Out.Buf, again.Out.Buf...)
		s.wrote, s.closing = standIn.wrote, s.closing || standIn.closing
		return nil
	}
}
