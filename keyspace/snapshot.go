package keyspace

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/cellserver/cellserver/keyspace/internal/table"
)

// LongText is the length from which a snapshot may keep a Value's Text, which
// then does not change until the snapshot is closed.
const LongText = 256 << 10

// A Snapshot visits every key as it was at one moment, while transactions go
// on. It copies nothing: a key that is about to change is visited early.
type Snapshot struct {
	tables    []savedTable // those not finished
	visited   atomic.Int64 // bytes, roughly, since the last Step
	abandoned atomic.Bool
	lent      sync.Map // the first bytes of the long texts that were visited
}

type savedTable struct {
	*table.Table
	shard uint8
}

// Snapshot starts a snapshot at this moment. It needs an exclusive transaction,
// and the previous snapshot must be closed.
//
// visit runs under a shard's lock, possibly in several goroutines at once. It
// must not block, or keep the name or the value.
func (tx *Tx) Snapshot(visit func(db int, name []byte, v Value)) *Snapshot {
	snapshot := new(Snapshot)
	for db := range tx.ks.databases {
		for index := range uint8(shardCount) {
			if t := tx.tableSlot(db, index).Load(); t != nil {
				snapshot.tables = append(snapshot.tables, savedTable{t, index})
				t.BeginSave(snapshot.saver(t, db, visit))
			}
		}
	}
	tx.ks.snapshot.Store(snapshot)
	return snapshot
}

func (s *Snapshot) saver(t *table.Table, db int, visit func(int, []byte, Value)) func(table.Record) {
	var digits [20]byte
	return func(rec table.Record) {
		if s.abandoned.Load() {
			return
		}
		text, object := contents(t, rec, &digits)
		switch {
		case object != nil:
			s.visited.Add(object.Memory())
		case len(text) > table.MaxInlineText:
			s.visited.Add(int64(len(text)))
			if len(text) >= LongText {
				s.lent.Store(&text[0], nil)
			}
		}
		visit(db, t.Key(rec), Value{Text: text, Object: object, Expiry: rec.Expiry(), Exists: true})
	}
}

// Step visits a few more keys, and reports whether any may be left. It locks
// their shard, unless tx is in an exclusive transaction.
func (s *Snapshot) Step(tx *Tx) (more bool) {
	const recordsPerStep, bytesPerStep = 256, 64 << 10
	if len(s.tables) == 0 {
		return false
	}
	t := s.tables[0]
	if tx.mode != exclusive {
		tx.Begin(1 << t.shard)
		defer tx.Release()
	}
	records := 0
	s.visited.Store(0)
	tableDone := t.SaveSome(func() bool {
		records++
		return records <= recordsPerStep && s.visited.Load() < bytesPerStep
	})
	if tableDone {
		s.tables[0], s.tables = savedTable{}, s.tables[1:]
	}
	return true
}

// Close ends the snapshot, finished or not. Afterwards nothing more is visited.
func (s *Snapshot) Close(tx *Tx) {
	s.abandoned.Store(true)
	for more := true; more; {
		more = s.Step(tx) // every record must carry the same mark again
	}
	tx.ks.snapshot.Store(nil)
}

// editable returns a text that may be changed in place, and whether it is a copy.
func (ks *Keyspace) editable(text []byte) (_ []byte, copied bool) {
	if snapshot := ks.snapshot.Load(); snapshot != nil && len(text) >= LongText {
		if _, lent := snapshot.lent.Load(&text[0]); lent {
			return bytes.Clone(text), true
		}
	}
	return text, false
}
