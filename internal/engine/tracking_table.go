package engine

import (
	"context"
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/resp"
)

// A trackingTable remembers who may have cached which keys, and tells them when
// one changes. As in Redis, it does not tell databases apart.
type trackingTable struct {
	lock     lockorder.Mutex[lockorder.Listeners] // guards the rest, and the changing of a session's options
	trackers map[int64]*Session                   // by id
	readers  *readerTable                         // nil without trackers; some of its ids may have left
	prefixes sessionsByName
	gathered broadcast
}

// start begins or continues tracking for a session.
func (t *trackingTable) start(s *Session, options *TrackingOptions) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if len(t.trackers) == 0 {
		t.trackers, t.readers = map[int64]*Session{}, newReaderTable()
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
func (t *trackingTable) remember(s *Session, name []byte) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.readers.add(name, s.id, func(id int64) bool { return t.trackers[id] == nil })
	// Two for one, so that the table shrinks if it has to.
	t.trim(s.engine, 2)
}

// trim invalidates up to so many keys early while the table is too large, and reports whether it still is.
func (t *trackingTable) trim(e *Engine, keys int) (tooLarge bool) {
	for ; t.isTooLarge(e); keys-- {
		if keys == 0 {
			return true
		}
		t.invalidateReaders(t.readers.anyKey(), nil)
	}
	return false
}

// isTooLarge lets the table have what the keys leave of maxmemory, and a share of the margin above it. So it never costs a key.
func (t *trackingTable) isTooLarge(e *Engine) bool {
	if t.readers == nil {
		return false
	}
	settings := e.host.Settings.Load()
	if settings.MaxTrackedKeys > 0 && int64(t.readers.Len()) > settings.MaxTrackedKeys {
		return true
	}
	limit := settings.Cap()
	return limit > 0 && t.readers.usage.Bytes()-max(limit-e.keyspace.Used(), 0) > limit/16+2<<20
}

// trimTracking makes way for keys that have grown, or for a lowered limit, in small steps until ctx ends.
func (e *Engine) trimTracking(ctx context.Context) {
	const keysPerStep, rest, checkEvery = 512, 200 * time.Microsecond, 100 * time.Millisecond
	for t := &e.tracking; ; {
		t.lock.Lock()
		tooLarge := t.trim(e, keysPerStep)
		t.lock.Unlock()
		pause := checkEvery
		if tooLarge {
			pause = rest
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// changed observes the keyspace. by is the session that made the change, if any.
func (t *trackingTable) changed(name []byte, by any) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.invalidateReaders(name, by)
	t.gather(name, by)
}

func (t *trackingTable) invalidateReaders(name []byte, by any) {
	if t.readers == nil {
		return // the last tracker has just left
	}
	ids, rec := t.readers.get(name)
	for _, id := range ids {
		if s := t.trackers[id]; s != nil && !s.profile.Tracking.Broadcast {
			s.invalidateKey(name, by)
		}
	}
	if rec.Found() {
		t.readers.Remove(rec)
	}
}

// flushed tells every tracking client to drop its whole cache.
func (t *trackingTable) flushed() {
	t.lock.Lock()
	defer t.lock.Unlock()
	for _, s := range t.trackers {
		s.invalidate((*resp.Writer).Null)
	}
	if t.readers != nil {
		t.readers = newReaderTable()
	}
}

func (t *trackingTable) counts() (clients, keys, prefixes int) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.readers != nil {
		keys = t.readers.Len()
	}
	return len(t.trackers), keys, len(t.prefixes)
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
