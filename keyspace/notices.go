package keyspace

import "github.com/cellserver/cellserver/internal/event"

// A notice is a change or an event that a trial holds back.
type notice struct {
	event.Event               // of a change, only the database and the key
	wanted      event.Classes // for an event
	shard       *shard        // nil for an event
	origin      any
}

// tellOfChange is for the watches and the observer.
func (tx *Tx) tellOfChange(origin any, s *shard, db int, name []byte) {
	if tr := tx.trial; tr != nil {
		tr.notices = append(tr.notices, notice{Event: event.Event{DB: db, Key: tr.copied(name)}, shard: s, origin: origin})
		return
	}
	if len(s.watches) > 0 {
		s.breakWatches(db, name)
	}
	if observer := tx.ks.observer.Load(); observer != nil {
		(*observer)(name, origin)
		tx.announced = true
	}
}

func (tx *Tx) publish(e event.Event, wanted event.Classes) {
	e.Publish(wanted, *tx.ks.events.hub.Load())
	tx.announced = true
}

func (tr *trial) holdEvent(name string, db int, key []byte, fields [][]byte, wanted event.Classes) {
	held := event.Event{Name: name, DB: db, Key: tr.copied(key), Fields: make([][]byte, len(fields))}
	for i, field := range fields {
		held.Fields[i] = tr.copied(field)
	}
	tr.notices = append(tr.notices, notice{Event: held, wanted: wanted})
}

func (tx *Tx) giveNotices(notices []notice) {
	for i := range notices {
		if n := &notices[i]; n.shard != nil {
			tx.tellOfChange(n.origin, n.shard, n.DB, n.Key)
		} else {
			tx.publish(n.Event, n.wanted)
		}
	}
}
