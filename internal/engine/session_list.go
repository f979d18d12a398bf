package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

type sessionList struct {
	lock   lockorder.Mutex[lockorder.Leaf] // guards the rest, and each session's id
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

// Sessions returns the clients, oldest first.
func (e *Engine) Sessions() []*Session { return e.sessions.all() }

// Session returns a client by its id, or nil.
func (e *Engine) Session(id int64) *Session { return e.sessions.find(id) }

// Kill ends a session. If it is the caller's own, it still gets this reply.
func (c *Call) Kill(s *Session) {
	if s == c.Session {
		s.closing = true
	} else {
		s.kill()
	}
}
