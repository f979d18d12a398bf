package engine

import (
	"io"
	"net"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

// A Conn is a session's connection. The Conn of package commands describes its methods.
type Conn interface {
	Send(replies []byte)
	Queue(pushes []byte)
	Unsent() int
	Abort()
	Wake()
	TakeOutput() io.Writer
	LocalAddr() net.Addr
	RemoteAddr() net.Addr
}

// A Session is the state of one client. One goroutine calls its methods, unless they say otherwise.
type Session struct {
	engine  *Engine
	conn    Conn
	id      int64
	created int64 // nanoseconds since 1970
	parser  resp.Parser

	profile       Profile
	user          atomic.Pointer[acl.User]
	restricted    atomic.Bool // the user's requests need checking
	authenticated bool
	closing       bool // end the connection after the replies so far
	// wrote means that the reply being written acknowledges a write that the log is to take.
	wrote  bool
	killed atomic.Bool
	multi  *transaction // nil outside a transaction
	watch  keyspace.Watch

	mail        mailbox
	topics      [topicKinds]map[string]struct{} // by TopicKind
	cachingSaid bool                            // see SayCaching

	replyMode ReplyMode
	waiting   atomic.Pointer[waiting] // nil unless the client waits for a reply
	replica   *replication.Replica    // nil until it has said anything as one
	feed      *replication.Feed       // nil unless the client is a replica

	activity activity

	shownLock lockorder.Mutex[lockorder.Leaf] // guards shownProfile
	// shownProfile is the profile as of the last batch, for other sessions to read.
	shownProfile Profile
}

// NewSession registers a client. Call Close when its connection ends.
func (e *Engine) NewSession(conn Conn) *Session { return e.newSession(conn, "") }

func (e *Engine) newSession(conn Conn, peer string) *Session {
	s := &Session{engine: e, conn: conn, created: e.host.Clock.Now()}
	s.profile.LastActive, s.profile.Peer = s.created, peer
	s.showProfile()
	e.sessions.add(s)
	s.logOut()
	return s
}

// Close releases what the session holds.
func (s *Session) Close() {
	s.engine.sessions.remove(s)
	s.engine.monitors.set(s, false)
	s.unsubscribeAll()
	s.StopTracking()
	s.stopWaiting()
	if s.feed != nil {
		s.feed.Close()
	}
	if s.watch.Len() > 0 {
		tx := s.engine.keyspace.NewTx()
		tx.Begin(s.watch.Shards())
		defer tx.Release()
		tx.Unwatch(&s.watch)
	}
}

// kill ends the session from another one.
func (s *Session) kill() {
	s.killed.Store(true)
	s.engine.sessions.remove(s)
	s.conn.Abort()
}

// ID numbers the clients from 1. Any goroutine may call it, as it may Created and Conn.
func (s *Session) ID() int64 { return s.id }

// Created is when the client connected, in nanoseconds since 1970.
func (s *Session) Created() int64 { return s.created }

// Conn returns the client's connection.
func (s *Session) Conn() Conn { return s.conn }

// HangUp ends the connection after the replies so far.
func (s *Session) HangUp() { s.closing = true }

// ResetSession makes the client like a new one.
func (c *Call) ResetSession() {
	s := c.Session
	c.DropTransaction()
	c.Engine.monitors.set(s, false)
	s.unsubscribeAll()
	s.StopTracking()
	c.writePushes()
	c.Tx.DB = 0
	c.SetProtocol(false)
	s.profile.Name, s.profile.NoEvict, s.profile.ReadsReplica = "", false, false
	c.Tx.NoTouch = false
	if s.replyMode == ReplyToNone {
		s.replyMode = ReplyToAll
	}
	s.logOut()
}
