package engine

import "sync/atomic"

// TrackingOptions say of which changes a client is told. They are replaced, not changed.
type TrackingOptions struct {
	Broadcast, OptIn, OptOut, NoLoop bool

	Redirect       int64 // the id of the client that is told instead, or 0
	RedirectBroken atomic.Bool
	Prefixes       []string // sorted
}

// Tracking returns the client's options, or nil if it does not track.
func (s *Session) Tracking() *TrackingOptions { return s.profile.Tracking }

// StartTracking begins or continues to tell the client when keys that it may have cached change.
func (s *Session) StartTracking(options *TrackingOptions) {
	s.holdPushes()
	if receiver := s.engine.sessions.find(options.Redirect); receiver != nil {
		receiver.mail.inUse.Store(true)
	}
	s.engine.tracking.start(s, options)
}

// StopTracking undoes StartTracking.
func (s *Session) StopTracking() {
	s.engine.tracking.stop(s)
	s.cachingSaid = false
}

// SayCaching opts the next command or transaction in, or out.
func (s *Session) SayCaching() { s.cachingSaid = true }

// CachingSaid reports whether SayCaching still applies.
func (s *Session) CachingSaid() bool { return s.cachingSaid }

// InvalidateCaches tells every tracking client to drop all that it has cached.
func (e *Engine) InvalidateCaches() { e.tracking.flushed() }

// isTrackedRead is for a client that tracks.
func (c *Call) isTrackedRead() bool {
	s := c.Session
	options := s.profile.Tracking
	optedOut := options.OptIn && !s.cachingSaid || options.OptOut && s.cachingSaid
	return c.flags.readsKeys() && !options.Broadcast && !optedOut
}

// trackRead remembers the keys of a command that has just read them.
func (c *Call) trackRead() {
	if c.isTrackedRead() {
		c.Cmd.KeyIndexes(c.Args, func(i int) { c.Engine.tracking.remember(c.Session, c.Args[i]) })
	}
}

// endCaching ends the reach of SayCaching, after a request.
func (s *Session) endCaching() {
	if last := s.profile.LastCommand; s.multi == nil && (last == nil || last.Flags&KeepsCaching == 0) {
		s.cachingSaid = false
	}
}
