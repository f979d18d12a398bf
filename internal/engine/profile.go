package engine

import "cmp"

// Labels are what a client calls itself.
type Labels struct {
	Name, LibName, LibVersion string
	NoEvict                   bool
	// ReadsReplica is set by READONLY.
	ReadsReplica bool
}

// A Profile is what other clients can be told about a session.
type Profile struct {
	Labels

	Peer        string // ReplicaPeer, PrimaryPeer or empty
	Blocked     bool
	DB          int
	RESP3       bool
	NoTouch     bool
	Queued      int // requests, or -1 outside a transaction
	Watched     int
	Subscribed  [topicKinds]int  // by TopicKind
	Tracking    *TrackingOptions // nil if off; changed under the tracking table's lock
	LastCommand *Command
	LastActive  int64 // nanoseconds since 1970

	Commands, BytesIn, BytesOut int64
}

// Kind is Redis's name for the type of the client.
func (p Profile) Kind() string {
	if p.Peer == "" && p.Subscribes() {
		return "pubsub"
	}
	return cmp.Or(p.Peer, "normal")
}

// Subscribes is true of a client with a topic of any kind.
func (p Profile) Subscribes() bool { return p.Subscribed != [topicKinds]int{} }

// Labels returns the client's own labels, for its handlers to read and change.
func (s *Session) Labels() *Labels { return &s.profile.Labels }

// Profile describes the session as of its last batch. Any goroutine may call it.
func (s *Session) Profile() Profile {
	s.shownLock.Lock()
	defer s.shownLock.Unlock()
	return s.shownProfile
}

// ShowProfile brings the session's Profile up to date, with the state that lives in the call while a batch runs.
func (c *Call) ShowProfile() {
	p := &c.Session.profile
	p.DB, p.NoTouch, p.RESP3 = c.Tx.DB, c.Tx.NoTouch, c.Out.RESP3
	p.LastActive = max(p.LastActive, c.Tx.Now())
	c.Session.showProfile()
}

func (s *Session) showProfile() {
	p := &s.profile
	p.Queued, p.Watched, p.Blocked = -1, s.watch.Len(), s.waiting.Load() != nil
	for kind := range s.topics {
		p.Subscribed[kind] = len(s.topics[kind])
	}
	if s.multi != nil {
		p.Queued = len(s.multi.queue)
	}
	s.shownLock.Lock()
	s.shownProfile = *p
	s.shownLock.Unlock()
}
