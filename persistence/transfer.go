package persistence

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"

	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/internal/spool"
	"github.com/cellserver/cellserver/keyspace"
)

// Spool returns the folder as a place for bytes that are on their way somewhere.
func (s *Store) Spool() spool.Folder {
	return spool.Folder{Files: s.host.Files, Path: s.path(), Log: s.host.Log, Spillers: &s.spillers}
}

// Export writes a snapshot to w, after any job in progress. begin runs at the
// snapshot's moment, in an exclusive transaction, and returns fields for its
// head. interrupt must make a write to w that is waiting fail. Hold no lock.
func (s *Store) Export(ctx context.Context, w io.Writer, interrupt func(), begin func(*keyspace.Tx) map[string]string) error {
	s.job.Lock()
	defer s.endJob()
	ctx = s.jobContext(ctx)
	defer context.AfterFunc(ctx, interrupt)()

	aux := s.aux()
	snapshot, err := s.beginExport(ctx, new(recordEncoder), func(tx *keyspace.Tx) { maps.Copy(aux, begin(tx)) })
	if err != nil {
		return err
	}
	defer snapshot.close()
	return snapshot.writeTo(ctx, s.paced(ctx, w), aux)
}

// beginExport needs job. It runs begin at the snapshot's moment.
func (s *Store) beginExport(ctx context.Context, encoder keyEncoder, begin func(*keyspace.Tx)) (*snapshot, error) {
	tx := s.host.Keyspace.NewTx()
	tx.BeginExclusive()
	if err := inOrder(ctx.Err, s.mayWrite); err != nil {
		tx.Release()
		return nil, err
	}
	begin(tx)
	snapshot := s.beginSnapshotWith(tx, encoder)
	tx.Release()
	s.update(func(st *state) { st.Saving = true })
	return snapshot, nil
}

// Replace puts a primary's snapshot in place of all the data, in memory and in
// the folder, and returns the fields at its head. Hold no lock.
//
// The old data stays unless the whole snapshot can be loaded; if it is sound
// and still cannot be, the error matches ErrUnsupported. begin runs in an
// exclusive transaction just before the old data goes, and may refuse. From
// then on ctx is not heeded, and clients must be kept from the keys until a
// Replace succeeds.
func (s *Store) Replace(ctx context.Context, file *io.SectionReader, begin func() error) (map[string]string, error) {
	if err := s.rehearse(ctx, file); err != nil {
		return nil, err
	}
	head, err := rdb.NewReader(io.NewSectionReader(file, 0, file.Size()), file.Size(), 0)
	if err != nil {
		return nil, err
	}
	s.job.Lock()
	defer s.endJob()
	s.blocksClients = true
	defer func() { s.blocksClients = false }()

	l := s.newLoader(s.jobContext(context.Background()), s.host.Keyspace.NewTx())
	l.resume()
	defer l.pause()
	if s.closed {
		return nil, errClosed
	}
	if err := begin(); err != nil {
		return nil, err
	}
	if err := l.loadInstead(file); err != nil {
		return nil, err
	}
	l.pause()
	// Until these succeed, the folder holds the old data, whole. Each shows its own failure, and is tried again.
	_ = s.applyLogSetting(l.ctx)
	if !s.settings().AppendOnly && len(s.settings().SaveRules) > 0 {
		_ = s.save(l.ctx, l.tx)
	}
	return head.Aux, nil
}

const transferName = "the primary's snapshot"

// An unfitError is about a snapshot that would fail in the same way if it were sent again.
type unfitError struct{ error }

func (e unfitError) Is(target error) bool { return target == ErrUnsupported }

func (s *Store) rehearse(ctx context.Context, file *io.SectionReader) error {
	l := s.newLoader(ctx, s.host.Keyspace.NewTx())
	l.rehearsing = true
	s.update(func(st *state) { st.LoadedBytes, st.TotalBytes = 0, 2*file.Size() })
	_, err := l.readKeys(transferName, l.watched(file), l.nowhere())
	if damage, ok := errors.AsType[damageError](err); ok {
		return damage.error // without the advice to repair it
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); err == nil || unreadable || ctx.Err() != nil {
		return err
	}
	return unfitError{err}
}

func (l *loader) loadInstead(file *io.SectionReader) error {
	s := l.store
	s.Taint()
	s.staleLog = s.staleLog || s.journal.Load() != nil
	s.detachJournal(l.tx)
	l.tx.SetLoading(true)
	s.flushAll(l.tx)
	if _, err := l.readKeys(transferName, l.watched(file), l.intoMemory()); err != nil {
		return err
	}
	l.resume()
	l.tx.SetLoading(false)
	s.tainted.Store(false)
	l.reportSkipped()
	return nil
}
