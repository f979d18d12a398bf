package persistence

import (
	"context"
	"io"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/spool"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/keyspace"
)

// A snapshot turns the keys of a keyspace.Snapshot into an RDB file.
type snapshot struct {
	keys      *keyspace.Snapshot
	tx        *keyspace.Tx
	libraries []string // their sources

	// lock guards the fields below it, which hold what has been visited and not yet written.
	lock lockorder.Mutex[lockorder.Sink]
	// queued has runs of whole records, each of which begins by selecting its database.
	queued *spool.Queue
	run    []byte
	db     int // selected at the end of run, unless that is empty
	large  []*rdb.LargeKey
}

// beginSnapshot needs tx to be exclusive. If it still is when the snapshot is
// written, it stays so throughout.
func (s *Store) beginSnapshot(tx *keyspace.Tx) *snapshot {
	begun := &snapshot{tx: tx, libraries: s.host.Libraries.Sources(), queued: s.Spool().NewQueue()}
	begun.keys = tx.Snapshot(begun.visit)
	return begun
}

func (s *snapshot) visit(db int, name []byte, v keyspace.Value) {
	key := rdb.Key{DB: db, Name: name, Expiry: v.Expiry, Text: v.Text, Object: v.Object}
	s.lock.Lock()
	defer s.lock.Unlock()
	if large := rdb.AsLarge(&key, keyspace.LongText, s.keys.View); large != nil {
		s.large = append(s.large, large)
		return
	}
	if len(s.run) == 0 || db != s.db {
		s.run, s.db = rdb.AppendSelect(s.run, db), db
	}
	s.run = rdb.AppendKey(s.run, &key)
	// Short of a block of the queue, so that most runs take only one.
	if len(s.run) >= writeSize*15/16 {
		s.endRun()
	}
}

func (s *snapshot) endRun() {
	s.queued.Add(s.run)
	s.run = s.run[:0]
}

// take returns the large keys, and how many queued bytes make whole runs.
func (s *snapshot) take(isLast bool) (large []*rdb.LargeKey, queued int64) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if isLast {
		s.endRun()
	}
	large, s.large = s.large, nil
	queued, _ = s.queued.Len()
	return large, queued
}

// writeTo writes the whole file. Call close afterwards.
func (s *snapshot) writeTo(ctx context.Context, file io.Writer, aux map[string]string) error {
	w, buffer := rdb.NewWriter(file, aux), make([]byte, writeSize)
	if err := w.WriteLibraries(s.libraries); err != nil {
		return err
	}
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return err
		}
		more = s.keys.Step(s.tx)
		large, queued := s.take(!more)
		// First, because they hold memory, and the queue does not.
		if err := writeLarge(w, large); err != nil {
			return err
		}
		if queued == 0 {
			continue
		}
		if _, err := io.CopyBuffer(w, io.LimitReader(s.queued, queued), buffer); err != nil {
			return err
		}
	}
	return w.Close()
}

// writeLarge closes all the keys, each as soon as it can.
func writeLarge(w *rdb.Writer, keys []*rdb.LargeKey) (err error) {
	for i, key := range keys {
		if err == nil {
			err = w.WriteLarge(key)
		}
		key.Close()
		keys[i] = nil
	}
	return err
}

func (s *snapshot) close() {
	s.keys.Close(s.tx)
	s.queued.Close()
	for _, key := range s.large {
		key.Close()
	}
}
