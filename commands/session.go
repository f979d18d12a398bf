package commands

import (
	"cmp"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

// A Conn is a session's connection.
type Conn interface {
	// Send passes replies on without waiting for the client to read them.
	// It does not keep the slice.
	Send(replies []byte)
	// Queue is Send for any goroutine. It leaves the writing to another.
	Queue(pushes []byte)
	// Unsent is the number of bytes that are queued and the client has not taken.
	Unsent() int
	// Abort ends the connection soon, from any goroutine, without waiting.
	Abort()
	// Wake, from any goroutine, has Serve called soon even if no input arrives.
	Wake()
	// TakeOutput waits for what is unsent, and returns the socket. Send and Queue do nothing from then on.
	TakeOutput() io.Writer
	LocalAddr() net.Addr
	RemoteAddr() net.Addr
}

// A Session is the state of one client. One goroutine calls its methods.
type Session struct {
	engine  *Engine
	conn    Conn
	id      int64
	created int64 // nanoseconds since 1970
	parser  resp.Parser

	profile
	user          atomic.Pointer[acl.User]
	restricted    atomic.Bool // the user's requests need checking
	authenticated bool
	closing       bool // end the connection after the replies so far
	killed        atomic.Bool
	multi         *transaction // nil outside MULTI
	watch         keyspace.Watch

	mail        mailbox
	topics      [2]map[string]struct{} // by topicKind
	cachingSaid bool                   // CLIENT CACHING applies to the next command

	waiting *waiting // nil unless the client is blocked in WAIT
	replica replication.Replica
	feed    *replication.Feed // nil unless the client is a replica

	activity activity

	// shown is the profile as of the last batch, for other sessions to read.
	shownLock sync.Mutex
	shown     profile
}

// A profile is what CLIENT LIST tells about a session.
type profile struct {
	name, libName, libVersion string

	peer        string // replicaPeer, primaryPeer or empty
	blocked     bool
	db          int
	resp3       bool
	queued      int // commands, or -1 outside MULTI
	watched     int
	subscribed  [2]int           // by topicKind
	tracking    *trackingOptions // nil if off; changed under the tracking table's lock
	lastCommand *command
	lastActive  int64 // nanoseconds since 1970

	commands, bytesIn, bytesOut int64
}

// NewSession registers a client. Call Close when its connection ends.
func (e *Engine) NewSession(conn Conn) *Session { return e.newSession(conn, "") }

func (e *Engine) newSession(conn Conn, peer string) *Session {
	s := &Session{engine: e, conn: conn, created: e.host.Clock.Now()}
	s.lastActive, s.peer = s.created, peer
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
	s.stopTracking()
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

func (s *Session) showProfile() {
	s.queued, s.watched, s.blocked = -1, s.watch.Len(), s.waiting != nil
	s.subscribed = [2]int{len(s.topics[channels]), len(s.topics[patterns])}
	if s.multi != nil {
		s.queued = len(s.multi.queue)
	}
	s.shownLock.Lock()
	s.shown = s.profile
	s.shownLock.Unlock()
}

func (s *Session) shownProfile() profile {
	s.shownLock.Lock()
	defer s.shownLock.Unlock()
	return s.shown
}

type sessionList struct {
	lock   sync.Mutex
	byID   map[int64]*Session
	lastID int64
}

func (l *sessionList) add(s *Session) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.byID == nil {
		l.byID = map[int64]*Session{}
	}
	l.lastID++
	s.id = l.lastID
	l.byID[s.id] = s
}

func (l *sessionList) remove(s *Session) {
	l.lock.Lock()
	defer l.lock.Unlock()
	delete(l.byID, s.id)
}

func (l *sessionList) find(id int64) *Session {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.byID[id]
}

// all returns the sessions, oldest first.
func (l *sessionList) all() []*Session {
	l.lock.Lock()
	defer l.lock.Unlock()
	return slices.SortedFunc(maps.Values(l.byID), func(a, b *Session) int { return cmp.Compare(a.id, b.id) })
}

func (l *sessionList) counts() (connected int, ever int64) {
	l.lock.Lock()
	defer l.lock.Unlock()
	return len(l.byID), l.lastID
}
