package engine

import (
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/config"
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

	lock         lockorder.Mutex[lockorder.Mailbox] // guards the rest
	held         resp.Writer                        // in the client's protocol
	holding      bool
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
	s.enforceOutputLimit(len(m.held.Buf))
	if m.holding {
		m.waiting.Store(true)
	} else {
		s.queueHeld()
	}
}

func (s *Session) queueHeld() {
	if m := &s.mail; len(m.held.Buf) > 0 {
		s.conn.Queue(m.held.Buf)
		m.held.Buf = nil
	}
}

// holdPushes lasts until the end of the input being served.
func (s *Session) holdPushes() {
	s.mail.inUse.Store(true)
	s.mail.update(func(m *mailbox) { m.holding = true })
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

// enforceOutputLimit disconnects a client that reads too slowly. It needs the mailbox's lock.
func (s *Session) enforceOutputLimit(held int) {
	m, limits := &s.mail, &s.engine.host.Settings.Load().OutputLimits
	limit := limits[config.NormalClients]
	// A monitor is sent what it did not ask for, as a subscriber is, so it needs some bound.
	if m.subscribed || m.monitoring && limit.Hard == 0 && limit.Soft == 0 {
		limit = limits[config.PubSubClients]
	}
	unsent := int64(s.conn.Unsent() + held)
	tooSlow := limit.Hard > 0 && unsent >= limit.Hard
	if limit.Soft == 0 || unsent < limit.Soft {
		m.overSoftFrom = 0
	} else if now := s.engine.host.Clock.Now(); m.overSoftFrom == 0 {
		m.overSoftFrom = now
	} else if (now-m.overSoftFrom)/int64(time.Second) > limit.SoftSeconds {
		tooSlow = true
	}
	if tooSlow && !s.killed.Load() {
		m.held.Buf = nil
		s.kill()
		s.engine.stats.slowClients.Add(1)
		s.engine.host.Log.Warn("closing a connection that is over its output limit",
			"client", s.id, "address", s.conn.RemoteAddr(), "unsent", unsent)
	}
}
