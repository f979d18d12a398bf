package keyspace

import (
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/table"
)

type announcer struct {
	wanted atomic.Uint32 // event.Classes
	hub    atomic.Pointer[event.Hub]
}

// Announce has the events of the wanted classes published. The keyspace itself tells of keys
// that are new, expired or evicted, and a command tells of the rest with [Tx.Notify].
// The hub is also asked to deliver after changes that were observed, whatever is wanted.
func (ks *Keyspace) Announce(wanted event.Classes, hub event.Hub) {
	ks.events.hub.Store(&hub)
	ks.events.wanted.Store(uint32(wanted.InEffect()))
}

// Announces reports whether any of the classes is wanted, for an event that takes work to find out.
func (tx *Tx) Announces(classes event.Classes) bool {
	return event.Classes(tx.ks.events.wanted.Load())&classes != 0
}

// Notify tells of an event on a key of the database in use, if its class is wanted.
func (tx *Tx) Notify(class event.Classes, name string, key Key) {
	if tx.Announces(class) {
		tx.NotifyFields(class, name, key, nil)
	}
}

// NotifyFields is Notify for an event on some fields of a hash.
func (tx *Tx) NotifyFields(class event.Classes, name string, key Key, fields [][]byte) {
	wanted := event.Classes(tx.ks.events.wanted.Load())
	if wanted&class == 0 || tx.ks.loading || tx.isForeign(key.name) {
		return
	}
	if tx.trial != nil {
		tx.trial.holdEvent(name, tx.DB, key.name, fields, wanted)
		return
	}
	tx.publish(event.Event{Name: name, DB: tx.DB, Key: key.name, Fields: fields}, wanted)
}

// announceOverwrite tells what a write to key comes to, given the record that it replaces, if any.
func (tx *Tx) announceOverwrite(key Key, old table.Record) {
	switch {
	case !old.Found():
	case tx.hasExpired(old):
		tx.Notify(event.Expired, "expired", key)
	default:
		return
	}
	tx.Notify(event.New, "new", key)
}

// deliverEvents needs the Tx to hold no lock.
func (tx *Tx) deliverEvents() {
	tx.announced = false
	if hub := tx.ks.events.hub.Load(); hub != nil {
		(*hub).Deliver()
	}
}
