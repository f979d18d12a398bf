package engine

import (
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/resp"
)

// A mailbox takes the messages that other sessions push to a client.
//
// While the client's own requests are being served, pushes are held and go out
// between its replies. Otherwise an invalidation could overtake the reply that
// it invalidates, and the client would cache a stale value for good.
type mailbox struct {
	inUse   atomic.Bool // the client has subscribed, tracked or been redirected to
	waiting atomic.Bool // something is held
	// slotsChanged means that some of its shard channels may have moved to another node.
	slotsChanged atomic.Bool

	lock         lockorder.Mutex[lockorder.Mailbox] // guards the rest
	held         resp.Writer                        // in the client's protocol
	holding      bool
	posted       bool // the hub will call deliver
	subscribed   bool
	monitoring   bool
	overSoftFrom int64 // since when its unsent bytes have been over the soft limit, or 0
}

// push writes a message to the client, from any goroutine, and never waits for it.
func (s *Session) push(write func(m *mailbox)) {
	m := &s.mail
	m.lock.Lock()
	defer m.lock.Unlock()
	if s.killed.Load() {
		return
	}
	write(m)
	s.passOn()
}

// post is push for a message of so many words, which waits for deliver. It reports whether that is yet to be asked for.
func (s *Session) post(words int, body []byte) (isFirst bool) {
	m := &s.mail
	m.lock.Lock()
	defer m.lock.Unlock()
	if s.killed.Load() {
		return false
	}
	if m.held.Buf == nil {
		m.held.Buf = s.engine.mailBuffers.Get().(*mailBuffer)[:0]
	}
	m.held.Push(words)
	m.held.Buf = append(m.held.Buf, body...)
	if m.holding {
		m.waiting.Store(true)
	}
	if len(m.held.Buf)+len(body) > len(mailBuffer{}) {
		s.passOn()
	}
	isFirst, m.posted = !m.posted, true
	return isFirst
}

func (s *Session) deliver() {
	s.mail.update(func(m *mailbox) {
		m.posted = false
		if conn, ok := s.conn.(directConn); ok && !m.holding {
			s.sendHeld(conn.Deliver)
		}
		s.passOn()
	})
}

// A directConn saves each subscriber a goroutine's turn.
type directConn interface {
	// Deliver is Queue that first writes what the socket takes without waiting.
	Deliver(pushes []byte)
}

// passOn queues what is held, unless it must wait for the client's replies.
func (s *Session) passOn() {
	m := &s.mail
	s.enforceOutputLimit(len(m.held.Buf))
	if m.holding {
		m.waiting.Store(true)
	} else {
		s.queueHeld()
	}
}

// A mailBuffer takes a run of short messages.
type mailBuffer [4 << 10]byte

func (s *Session) queueHeld() { s.sendHeld(s.conn.Queue) }

func (s *Session) sendHeld(send func([]byte)) {
	m := &s.mail
	if len(m.held.Buf) > 0 {
		send(m.held.Buf)
	}
	if cap(m.held.Buf) == len(mailBuffer{}) {
		s.engine.mailBuffers.Put((*mailBuffer)(m.held.Buf[:cap(m.held.Buf)]))
	}
	m.held.Buf = nil
}

// holdPushes lasts until the end of the input being served.
func (s *Session) holdPushes() {
	s.mail.inUse.Store(true)
	s.mail.update(func(m *mailbox) {
		if !m.holding {
			s.queueHeld() // what was posted comes before the replies
		}
		m.holding = true
	})
}

func (s *Session) releasePushes() {
	s.mail.update(func(m *mailbox) {
		m.holding = false
		s.queueHeld()
	})
}

// writePushes puts the held messages after the replies so far.
func (c *Call) writePushes() {
	if !c.Session.mail.waiting.Load() {
		return
	}
	c.Session.mail.update(func(m *mailbox) {
		m.waiting.Store(false)
		c.Out.Buf = append(c.Out.Buf, m.held.Buf...)
		m.held.Buf = nil
	})
}

func (m *mailbox) update(change func(*mailbox)) {
	m.lock.Lock()
	defer m.lock.Unlock()
	change(m)
}

// SetProtocol switches the client between RESP2 and RESP3.
func (c *Call) SetProtocol(resp3 bool) {
	c.Out.RESP3 = resp3
	c.Session.mail.update(func(m *mailbox) { m.held.RESP3 = resp3 })
}
