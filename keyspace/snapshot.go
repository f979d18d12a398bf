package keyspace

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/util/pageview"
)

// LongText is the length from which a snapshot's visit may keep a string, through [Snapshot.View].
const LongText = 256 << 10

// A Snapshot visits every key as it was at one moment, while transactions go
// on. It copies nothing: a key that is about to change is visited early.
type Snapshot struct {
	tables    []savedTable // those not finished
	visited   atomic.Int64 // bytes, roughly, since the last Step
	abandoned atomic.Bool
	views     sync.Map // each open *textView, by the first byte of its text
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
		save := snapshot.saver(db, visit)
		for index := range uint8(shardCount) {
			if t := tx.tableSlot(db, index).Load(); t != nil {
				snapshot.tables = append(snapshot.tables, savedTable{t, index})
				t.BeginSave(save)
			}
		}
	}
	tx.ks.snapshot.Store(snapshot)
	return snapshot
}

func (s *Snapshot) saver(db int, visit func(int, []byte, Value)) func(*table.Table, table.Record) {
	return func(t *table.Table, rec table.Record) {
		if s.abandoned.Load() {
			return
		}
		text, object := contents(t, rec, t.Digits())
		if object != nil {
			s.visited.Add(object.Memory())
		} else if rec.FullAt() == 0 {
			s.visited.Add(int64(len(text)))
		}
		visit(db, t.Key(rec), Value{Text: text, Object: object, Expiry: rec.Expiry(), Exists: true})
	}
}

// View is for a visit to keep a string of LongText or more as it is now, while the key's own goes on changing.
func (s *Snapshot) View(text []byte) io.ReadCloser {
	view := &textView{pages: pageview.Of(text), snapshot: s, first: &text[0]}
	s.views.Store(&text[0], view)
	return view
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

// preserveText must precede a change to a text's bytes from start up to end.
func (ks *Keyspace) preserveText(text []byte, start, end int) {
	snapshot := ks.snapshot.Load()
	if snapshot == nil || len(text) < LongText {
		return
	}
	if view, isOpen := snapshot.views.Load(&text[0]); isOpen {
		view.(*textView).pages.Preserve(start, end)
	}
}
