package engine

import (
	"slices"
	"sync/atomic"
	"time"
)

// activity is what keeps a client from being idle, apart from its replies.
type activity struct {
	touched atomic.Int64 // nanoseconds since 1970
	serving atomic.Bool
}

// CountRejection records a connection that maxclients refused.
func (e *Engine) CountRejection() { e.stats.rejectedClients.Add(1) }

// Touch notes, from any goroutine, that bytes have moved on the connection.
func (s *Session) Touch() { s.activity.touched.Store(s.engine.host.Clock.Now()) }

// CloseIdleClients enforces the timeout setting.
func (e *Engine) CloseIdleClients() {
	timeout := time.Duration(e.host.Settings.Load().IdleTimeout) * time.Second
	if timeout == 0 {
		return
	}
	now := e.host.Clock.Now()
	for _, s := range e.sessions.all() {
		if s.activity.serving.Load() {
			continue
		}
		p := s.Profile()
		if idle := time.Duration(now - max(p.LastActive, s.activity.touched.Load())); idle > timeout && !s.onlyListens() {
			e.host.Log.Debug("closing an idle connection", "client", s.id)
			s.kill()
		}
	}
}

func (s *Session) onlyListens() bool {
	monitors := s.engine.monitors.list.Load()
	p := s.Profile()
	return p.Kind() != "normal" || p.Blocked || monitors != nil && slices.Contains(*monitors, s)
}

// enforceQueryLimit ends a session whose unfinished request and queued transaction are too large.
func (s *Session) enforceQueryLimit(unfinished int) {
	held := int64(unfinished)
	if s.multi != nil {
		held += int64(s.multi.bytes)
	}
	if held > s.engine.host.Settings.Load().QueryBufferLimit && !s.closing {
		s.closing = true
		s.engine.stats.oversizedClients.Add(1)
		s.engine.host.Log.Warn("closing a connection that is over client-query-buffer-limit",
			"client", s.id, "address", s.conn.RemoteAddr())
	}
}

// warnOfHTTP logs once a minute at most, since a web page can connect without end.
func (s *Session) warnOfHTTP() {
	e := s.engine
	e.httpWarning.Log(e.host.Log, e.host.Clock.Now(), "closing a connection that speaks HTTP", "client", s.conn.RemoteAddr())
}
