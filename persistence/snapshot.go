package persistence

import (
	"context"
	"io"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/spool"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/keyspace"
)

// A snapshot turns the keys of a keyspace.Snapshot into an RDB file, or into commands.
type snapshot struct {
	keys      *keyspace.Snapshot
	tx        *keyspace.Tx
	libraries []string // their sources
	encoder   keyEncoder

	// lock guards the fields below it, which hold what has been visited and not yet written.
	lock lockorder.Mutex[lockorder.Sink]
	// queued has runs of whole keys, between which a large one may be written.
	queued *spool.Queue
	run    []byte
	large  []*rdb.LargeKey
}

// A keyEncoder chooses a snapshot's keys, and encodes those that are not large.
type keyEncoder interface {
	wants(db int, name []byte) bool
	// appendKey runs under the snapshot's lock.
	appendKey(run []byte, key rdb.Key) []byte
}

// A keyWriter takes the runs of its keyEncoder, and the large keys.
type keyWriter interface {
	io.Writer
	WriteLarge(*rdb.LargeKey) error
}

// A recordEncoder is for an RDB file. Each of its runs begins by selecting its database.
type recordEncoder struct {
	db int // selected at the end of the run, unless that is empty
}

func (*recordEncoder) wants(int, []byte) bool { return true }

func (e *recordEncoder) appendKey(run []byte, key rdb.Key) []byte {
	if len(run) == 0 || key.DB != e.db {
		run, e.db = rdb.AppendSelect(run, key.DB), key.DB
	}
	return rdb.AppendKey(run, &key)
}

// beginSnapshot needs tx to be exclusive. If it still is when the snapshot is
// written, it stays so throughout.
func (s *Store) beginSnapshot(tx *keyspace.Tx) *snapshot {
	return s.beginSnapshotWith(tx, new(recordEncoder))
}

func (s *Store) beginSnapshotWith(tx *keyspace.Tx, encoder keyEncoder) *snapshot {
	begun := &snapshot{tx: tx, libraries: s.host.Libraries.Sources(), encoder: encoder, queued: s.Spool().NewQueue()}
	begun.keys = tx.Snapshot(begun.visit)
	return begun
}

func (s *snapshot) visit(db int, name []byte, v keyspace.Value) {
	if !s.encoder.wants(db, name) {
		return
	}
	key := rdb.Key{DB: db, Name: name, Expiry: v.Expiry, Text: v.Text, Object: v.Object}
	s.lock.Lock()
	defer s.lock.Unlock()
	if large := rdb.AsLarge(&key, keyspace.LongText, s.keys.View); large != nil {
		s.large = append(s.large, large)
		return
	}
	s.run = s.encoder.appendKey(s.run, key)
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
	w := rdb.NewWriter(file, aux)
	if err := w.WriteLibraries(s.libraries); err != nil {
		return err
	}
	if err := s.writeKeys(ctx, w, func() {}); err != nil {
		return err
	}
	return w.Close()
}

// writeKeys walks the keyspace to its end.
func (s *snapshot) writeKeys(ctx context.Context, w keyWriter, beforeStep func()) error {
	buffer := make([]byte, writeSize)
	for more := true; more; {
		beforeStep()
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
	return nil
}

// writeLarge closes all the keys, each as soon as it can.
func writeLarge(w keyWriter, keys []*rdb.LargeKey) (err error) {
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
