package persistence

import (
	"context"
	"io"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/keyspace"
)

// A snapshot turns the keys of a keyspace.Snapshot into an RDB file.
type snapshot struct {
	keys *keyspace.Snapshot
	tx   *keyspace.Tx

	lock    lockorder.Mutex[lockorder.Sink] // guards the fields below it
	pending snapshotPart
}

// A snapshotPart is what has been visited and not yet written.
type snapshotPart struct {
	records []byte
	db      int // selected at the end of records, if there are any
	large   []*rdb.LargeKey
}

// beginSnapshot needs tx to be exclusive. If it still is when the snapshot is
// written, it stays so throughout.
func beginSnapshot(tx *keyspace.Tx) *snapshot {
	s := &snapshot{tx: tx}
	s.keys = tx.Snapshot(s.visit)
	return s
}

func (s *snapshot) visit(db int, name []byte, v keyspace.Value) {
	key := rdb.Key{DB: db, Name: name, Expiry: v.Expiry, Text: v.Text, Object: v.Object}
	s.lock.Lock()
	defer s.lock.Unlock()
	part := &s.pending
	if large := rdb.AsLarge(&key, keyspace.LongText); large != nil {
		part.large = append(part.large, large)
		return
	}
	if len(part.records) == 0 || db != part.db {
		part.records, part.db = rdb.AppendSelect(part.records, db), db
	}
	part.records = rdb.AppendKey(part.records, &key)
}

// take returns what is pending, if that is worth a write, in exchange for a buffer.
func (s *snapshot) take(atLeast int, buffer []byte) (part snapshotPart, taken bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if len(s.pending.records) < atLeast && len(s.pending.large) == 0 {
		return part, false
	}
	part, s.pending = s.pending, snapshotPart{records: buffer[:0]}
	return part, true
}

// writeTo writes the whole file. Call close afterwards.
func (s *snapshot) writeTo(ctx context.Context, file io.Writer, aux map[string]string) error {
	w := rdb.NewWriter(file, aux)
	var buffer []byte
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return err
		}
		atLeast := writeSize
		more = s.keys.Step(s.tx)
		if !more {
			atLeast = 0
		}
		part, taken := s.take(atLeast, buffer)
		if taken {
			if err := part.writeTo(w); err != nil {
				return err
			}
			buffer = part.records
		}
	}
	return w.Close()
}

func (p snapshotPart) writeTo(w *rdb.Writer) error {
	defer p.closeLarge()
	_, err := w.Write(p.records)
	for i := 0; i < len(p.large) && err == nil; i++ {
		err = w.WriteLarge(p.large[i])
	}
	return err
}

func (p snapshotPart) closeLarge() {
	for _, key := range p.large {
		key.Close()
	}
}

func (s *snapshot) close() {
	s.keys.Close(s.tx)
	s.pending.closeLarge()
}
