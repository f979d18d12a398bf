package engine

import (
	"slices"

	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/resp"
)

// A trackingTable remembers who may have cached which keys, and tells them when
// one changes. As in Redis, it does not tell databases apart.
type trackingTable struct {
	lock     lockorder.Mutex[lockorder.Listeners] // guards the rest, and the changing of a session's options
	trackers map[int64]*Session                   // by id
	readers  map[string][]int64                   // sorted ids, some of which may have left
	prefixes sessionsByName
}

// start begins or continues tracking for a session.
func (t *trackingTable) start(s *Session, options *TrackingOptions) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if len(t.trackers) == 0 {
		t.trackers, t.readers = map[int64]*Session{}, map[string][]int64{}
		s.engine.keyspace.Observe(t.changed)
	}
	t.trackers[s.id], s.profile.Tracking = s, options
	for _, prefix := range options.Prefixes {
		t.prefixes.add(prefix, s)
	}
}

func (t *trackingTable) stop(s *Session) {
	if s.profile.Tracking == nil {
		return
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, prefix := range s.profile.Tracking.Prefixes {
		t.prefixes.remove(prefix, s)
	}
	delete(t.trackers, s.id)
	s.profile.Tracking = nil
	if len(t.trackers) == 0 {
		t.readers = nil
		s.engine.keyspace.Observe(nil)
	}
}

// remember notes that s has read a key. The key's shard is locked, so no change
// can slip in between the read and this.
func (t *trackingTable) remember(s *Session, name []byte, maxKeys int64) {
	t.lock.Lock()
	defer t.lock.Unlock()
	ids := t.readers[string(name)]
	if _, known := slices.BinarySearch(ids, s.id); known {
		return
	}
	if len(ids) == cap(ids) {
		ids = slices.DeleteFunc(ids, func(id int64) bool { return t.trackers[id] == nil })
	}
	at, _ := slices.BinarySearch(ids, s.id)
	t.readers[string(name)] = slices.Insert(ids, at, s.id)

	// Two at a time, so that a lowered limit is reached without a long pause.
	for evicted := 0; evicted < 2 && maxKeys > 0 && int64(len(t.readers)) > maxKeys; evicted++ {
		for victim := range t.readers {
			t.invalidateReaders([]byte(victim), nil)
			break
		}
	}
}

// changed observes the keyspace. by is the session that made the change, if any.
func (t *trackingTable) changed(name []byte, by any) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.invalidateReaders(name, by)
	for prefix, sessions := range t.prefixes {
		if len(name) >= len(prefix) && string(name[:len(prefix)]) == prefix {
			for s := range sessions {
				s.invalidateKey(name, by)
			}
		}
	}
}

func (t *trackingTable) invalidateReaders(name []byte, by any) {
	for _, id := range t.readers[string(name)] {
		if s := t.trackers[id]; s != nil && !s.profile.Tracking.Broadcast {
			s.invalidateKey(name, by)
		}
	}
	delete(t.readers, string(name))
}

// flushed tells every tracking client to drop its whole cache.
func (t *trackingTable) flushed() {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, s := range t.trackers {
		s.invalidate((*resp.Writer).Null)
	}
	clear(t.readers)
}

func (t *trackingTable) counts() (clients, keys, prefixes int) {
	t.lock.Lock()
	defer t.lock.Unlock()
	return len(t.trackers), len(t.readers), len(t.prefixes)
}

func (s *Session) invalidateKey(name []byte, by any) {
	if !s.profile.Tracking.NoLoop || by != s {
		s.invalidate(func(w *resp.Writer) {
			w.Array(1)
			w.Bulk(name)
		})
	}
}

func (s *Session) invalidate(writeKeys func(*resp.Writer)) {
	receiver, redirect := s, s.profile.Tracking.Redirect
	if redirect != 0 {
		receiver = s.engine.sessions.find(redirect)
	}
	if receiver == nil {
		s.profile.Tracking.RedirectBroken.Store(true)
		s.push(func(m *mailbox) {
			if m.held.RESP3 {
				m.held.Push(2)
				m.held.BulkString("tracking-redir-broken")
				m.held.Int(redirect)
			}
		})
		return
	}
	receiver.push(func(m *mailbox) {
		switch {
		case m.held.RESP3:
			m.held.Push(2)
			m.held.BulkString("invalidate")
		case redirect != 0 && m.subscribed:
			m.held.Push(3)
			m.held.BulkString("message")
			m.held.BulkString("__redis__:invalidate")
		default:
			return // RESP2 has no way to say it
		}
		writeKeys(&m.held)
	})
}
