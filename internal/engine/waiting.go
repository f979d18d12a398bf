package engine

import (
	"context"
	"time"
)

// A waiting is a request whose reply is not ready. Meanwhile the connection is
// read, so that its end is noticed, and nothing that arrives is served.
type waiting struct {
	cancel context.CancelFunc
	done   chan struct{} // closed when reply is set
	reply  func(*Call) error
}

// Wait has the request answered later. until runs on a goroutine of its own, with
// no lock, and must return when its context ends. What it returns writes the reply.
// Wait is for a request that is not Nested, of a row with the flag EndsBatch.
func (c *Call) Wait(timeout time.Duration, until func(context.Context) (reply func(*Call) error)) {
	s := c.Session
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	w := &waiting{cancel: cancel, done: make(chan struct{})}
	s.waiting = w
	s.engine.stats.blockedClients.Add(1)
	go func() {
		w.reply = until(ctx)
		close(w.done)
		s.conn.Wake()
	}()
	c.ShowProfile()
}

// finishWait writes the awaited reply, if there is one yet.
func (c *Call) finishWait() {
	w := c.Session.waiting
	select {
	case <-w.done:
	default:
		return
	}
	c.Session.stopWaiting()
	if err := w.reply(c); err != nil {
		c.Fail(err)
	}
}

func (s *Session) stopWaiting() {
	if w := s.waiting; w != nil {
		w.cancel()
		<-w.done
		s.waiting = nil
		s.engine.stats.blockedClients.Add(-1)
	}
}
