package engine

import (
	"context"
	"sync/atomic"
	"time"
)

// A waiting is a request whose reply is not ready. Meanwhile the connection is
// read, so that its end is noticed, and nothing that arrives is served.
type waiting struct {
	session *Session
	// Many things can end a wait, on any goroutine. The first to claim it gives the reply.
	claimed atomic.Bool
	reply   atomic.Pointer[func(*Call) error]
	// timeOut ends it as if its time had run out.
	timeOut func()
	// release frees what it holds. The session calls it once.
	release func()
	// held are the requests that a pause has kept from running. If there are any, only the pause ends the wait, with no reply.
	held []Request
	// placement is that of the keys which it waits for, in a cluster.
	placement placement
}

func (c *Call) startWaiting(w *waiting) {
	c.Engine.stats.blockedClients.Add(1)
	c.Session.waiting.Store(w)
	c.ShowProfile()
}

func (w *waiting) claim() bool {
	first := w.claimed.CompareAndSwap(false, true)
	if first {
		w.session.engine.stats.blockedClients.Add(-1)
	}
	return first
}

// answer is for whoever has claimed the wait.
func (w *waiting) answer(reply func(*Call) error) {
	w.reply.Store(&reply)
	w.session.conn.Wake()
}

func (w *waiting) end(reply func(*Call) error) {
	claimed := w.claim()
	if claimed {
		w.answer(reply)
	}
}

// Wait has the request answered later. until runs on a goroutine of its own, with
// no lock, and must return when its context ends. What it returns writes the reply.
// Wait is for a request that is not Nested, of a row with the flag EndsBatch.
func (c *Call) Wait(timeout time.Duration, until func(context.Context) (reply func(*Call) error)) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	done := make(chan struct{})
	w := &waiting{session: c.Session, timeOut: cancel, release: func() {
		cancel()
		<-done
	}}
	c.startWaiting(w)
	go func() {
		defer close(done)
		w.end(until(ctx))
	}()
}

// Unblock ends the client's wait, from any goroutine, and reports whether there was one.
// The reply is the failure, or without one that of a timeout.
func (s *Session) Unblock(failure error) bool {
	w := s.waiting.Load()
	switch {
	case w == nil || w.claimed.Load() || w.held != nil:
		return false
	case failure == nil:
		w.timeOut()
	default:
		w.end(func(*Call) error { return failure })
	}
	return true
}

// UnblockedByRole is the reply that ends a wait when the server becomes a replica.
func UnblockedByRole(c *Call) error {
	c.Session.HangUp()
	return ReplyError("UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)")
}

func (e *Engine) unblockAllByRole() {
	for _, s := range e.sessions.all() {
		if w := s.waiting.Load(); w != nil && w.held == nil {
			w.end(UnblockedByRole)
		}
	}
}

// finishWait writes the awaited reply, if there is one yet.
func (b *batch) finishWait() {
	w := b.Session.waiting.Load()
	reply := w.reply.Load()
	if reply == nil {
		return
	}
	b.Session.stopWaiting()
	if w.held != nil {
		b.runHeld(w.held)
		return
	}
	b.flags = 0 // they are those of the batch's last user
	start := len(b.Out.Buf)
	if err := (*reply)(&b.Call); err != nil {
		b.Fail(err)
	}
	b.finishReply(start)
}

func (s *Session) stopWaiting() {
	if w := s.waiting.Swap(nil); w != nil {
		w.claim()
		w.release()
	}
}
