package engine

import (
	"time"

	"github.com/cellserver/cellserver/internal/config"
)

// outputLimit is for the client's own goroutine, or needs the mailbox's lock.
func (s *Session) outputLimit() config.OutputLimit {
	m, limits := &s.mail, &s.engine.host.Settings.Load().OutputLimits
	limit := limits[config.NormalClients]
	// A monitor is sent what it did not ask for, as a subscriber is, so it needs some bound.
	if m.subscribed || m.monitoring && limit.Hard == 0 && limit.Soft == 0 {
		return limits[config.PubSubClients]
	}
	return limit
}

// enforceOutputLimit disconnects a client that reads too slowly. It needs the mailbox's lock.
func (s *Session) enforceOutputLimit(held int) {
	m, limit := &s.mail, s.outputLimit()
	unsent := int64(s.conn.Unsent() + held)
	tooSlow := limit.Hard > 0 && unsent >= limit.Hard
	if limit.Soft == 0 || unsent < limit.Soft {
		m.overSoftFrom = 0
	} else if now := s.engine.host.Clock.Now(); m.overSoftFrom == 0 {
		m.overSoftFrom = now
	} else if (now-m.overSoftFrom)/int64(time.Second) > limit.SoftSeconds {
		tooSlow = true
	}
	if tooSlow {
		s.closeAsTooSlow(unsent)
	}
}

// closeAsTooSlow needs the mailbox's lock.
func (s *Session) closeAsTooSlow(unsent int64) {
	if s.killed.Load() {
		return
	}
	s.mail.held.Buf = nil
	s.kill()
	s.engine.stats.slowClients.Add(1)
	s.engine.host.Log.Warn("closing a connection that is over its output limit",
		"client", s.id, "address", s.conn.RemoteAddr(), "unsent", unsent)
}
