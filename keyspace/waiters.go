package keyspace

import (
	"container/list"

	"github.com/cellserver/cellserver/internal/value"
)

// A Waiter stands in line for any of some keys to get a value of a type. The zero value stands in none.
type Waiter struct {
	// Owner is for whoever gets it from [Tx.NextWaiter].
	Owner  any
	places []place
}

// A line is named by what its waiters wait for.
type line struct {
	db             int
	name, typeName string
	shard          uint8
}

type place struct {
	line    line
	element *list.Element
}

func (tx *Tx) lineFor(key Key, typeName string) line {
	return line{tx.DB, string(key.name), typeName, key.shard()}
}

// Await puts w at the end of the line for a key.
func (tx *Tx) Await(w *Waiter, key Key, typeName string) {
	s, l := tx.shard(key.shard()), tx.lineFor(key, typeName)
	if s.lines == nil {
		s.lines = map[line]*list.List{}
	}
	if s.lines[l] == nil {
		s.lines[l] = list.New()
	}
	w.places = append(w.places, place{l, s.lines[l].PushBack(w)})
}

// Awaited reports whether there is a line for a key.
func (tx *Tx) Awaited(key Key, typeName string) bool {
	lines := tx.shard(key.shard()).lines
	return len(lines) > 0 && lines[tx.lineFor(key, typeName)] != nil
}

// StopAwaiting takes w out of every line. It needs the shards of all its keys.
func (tx *Tx) StopAwaiting(w *Waiter) {
	for _, p := range w.places {
		s := tx.shard(p.line.shard)
		s.lines[p.line].Remove(p.element)
		if s.lines[p.line].Len() == 0 {
			delete(s.lines, p.line)
		}
		if len(s.lines) == 0 {
			s.lines = nil // a map never shrinks
		}
	}
	w.places = nil
}

// noteArrival is for a key that gets a whole new object.
func (tx *Tx) noteArrival(key Key, object value.Object) {
	if object != nil && tx.Awaited(key, object.Type()) {
		tx.arrivals = append(tx.arrivals, tx.lineFor(key, object.Type()))
	}
}

// NextWaiter returns the first in line for a key to which this transaction has brought
// what it waits for, or nil. It returns the same one until that stops awaiting.
func (tx *Tx) NextWaiter() *Waiter {
	if len(tx.arrivals) == 0 {
		return nil
	}
	return tx.nextWaiter()
}

func (tx *Tx) nextWaiter() *Waiter {
	defer func(db int) { tx.DB = db }(tx.DB)
	for ; len(tx.arrivals) > 0; tx.arrivals = tx.arrivals[1:] {
		l := tx.arrivals[0]
		tx.DB = l.db
		waiters := tx.shard(l.shard).lines[l]
		if waiters != nil && tx.Inspect(tx.ks.Key([]byte(l.name))).Type() == l.typeName {
			return waiters.Front().Value.(*Waiter)
		}
	}
	return nil
}
