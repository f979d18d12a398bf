package persistence

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/rdb"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence/internal/logfile"
)

const (
	noSizeLimit   = math.MaxInt64
	progressEvery = time.Second
	// maxNamed skipped keys are logged by name; the rest are only counted.
	maxNamed = 100
)

// A loader puts the contents of files into the keyspace.
type loader struct {
	store *Store
	ctx   context.Context
	tx    *keyspace.Tx

	maxFilterSize int64
	holding       bool // tx is exclusive
	keepsGate     bool // tx belongs to the caller, and stays exclusive
	rehearsing    bool // the keys will be read again, and counted then
	// salvaging goes on past damage, and lists it in losses.
	salvaging bool
	losses    []string
	note      string
	startAt   position // of the snapshot, if a repair starts from that

	started, lastProgress time.Time
	skipped               map[string]int64
	tail                  logTail
}

func (s *Store) newLoader(ctx context.Context, tx *keyspace.Tx) *loader {
	now := time.Now()
	return &loader{store: s, ctx: ctx, tx: tx, maxFilterSize: s.settings().BloomMaxSize,
		started: now, lastProgress: now, skipped: map[string]int64{}}
}

// resume makes tx exclusive. It is paused around every read, so that INFO is answered.
func (l *loader) resume() {
	if !l.holding && !l.keepsGate {
		l.tx.BeginExclusive()
		l.holding = true
	}
}

func (l *loader) pause() {
	if l.holding {
		l.tx.Release()
		l.holding = false
	}
}

// A damageError is a fault in a file's contents, as opposed to one in reading it.
type damageError struct{ error }

func (e damageError) Error() string {
	return e.error.Error() + ` ("cellserver check DIR --repair" salvages the rest)`
}

func (e damageError) Unwrap() error { return e.error }

func inFile(path string, err error) error { return fmt.Errorf("%s: %w", path, err) }

// damaged returns the error that stops the load, or nil to go on without what is damaged.
func (l *loader) damaged(err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) || l.ctx.Err() != nil ||
		errors.Is(err, rdb.ErrVersion) || errors.Is(err, logfile.ErrNewerFormat) {
		return err
	}
	if !l.salvaging {
		return damageError{err}
	}
	l.losses = append(l.losses, err.Error())
	return nil
}

// unsupported returns the error that stops the load, or counts one more of a kind as skipped.
func (l *loader) unsupported(path, kind string, err error) error {
	if l.rehearsing && l.store.settings().SkipUnsupported {
		return nil
	}
	if err := l.store.Skip(err); err != nil {
		return inFile(path, err)
	}
	l.skipped[kind]++
	return nil
}

// Skip counts a key or command that is not served, if skip-unsupported allows.
// Otherwise it returns the cause with advice.
func (s *Store) Skip(err error) error {
	if !s.settings().SkipUnsupported {
		return fmt.Errorf("%w (--skip-unsupported yes loads everything else)", err)
	}
	s.update(func(st *state) {
		st.Skipped++
		if st.Skipped <= maxNamed {
			s.host.Log.Warn("skipping", "what", err.Error())
		}
	})
	return nil
}

func (l *loader) reportSkipped() {
	for _, kind := range slices.Sorted(maps.Keys(l.skipped)) {
		l.store.host.Log.Warn("skipped in all", "kind", kind, "count", l.skipped[kind])
	}
}

func errFilterLimit(path string, err error) error {
	return fmt.Errorf("%s: %w (raise --bf-max-filter-size)", path, err)
}

// expect adds files to the total that progress is measured against.
func (l *loader) expect(paths ...string) {
	for _, path := range paths {
		_ = l.store.read(path, func(file *io.SectionReader, _ fs.FileInfo) error { // loading it meets any error
			l.store.update(func(st *state) { st.TotalBytes += file.Size() })
			return nil
		})
	}
}

// read opens a file through which the load shows progress and can be stopped.
func (l *loader) read(path string, use func(*io.SectionReader) error) error {
	l.pause()
	return l.store.read(path, func(file *io.SectionReader, _ fs.FileInfo) error {
		return use(l.watched(file))
	})
}

func (l *loader) watched(file *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(watchedFile{file, l}, 0, file.Size())
}

type watchedFile struct {
	io.ReaderAt
	*loader
}

func (f watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.pause()
	if f.ctx.Err() != nil {
		return 0, f.ctx.Err()
	}
	n, err := f.ReaderAt.ReadAt(p, offset)
	f.store.update(func(st *state) {
		st.LoadedBytes = min(st.LoadedBytes+int64(n), st.TotalBytes)
		if time.Since(f.lastProgress) >= progressEvery {
			f.lastProgress = time.Now()
			f.store.host.Log.Info("loading", "bytes", st.LoadedBytes, "of", st.TotalBytes)
		}
	})
	return n, err
}

func (l *loader) loadSnapshot(path string) error {
	return l.read(path, func(file *io.SectionReader) error {
		_, err := l.readKeys(path, file, l.intoMemory())
		return err
	})
}

func (l *loader) verifySnapshot(path string) error {
	return l.read(path, func(file *io.SectionReader) error {
		_, err := l.readKeys(path, file, l.nowhere())
		return err
	})
}

// readKeys reads the RDB data that file starts with, and returns where it ends.
func (l *loader) readKeys(path string, file *io.SectionReader, to destination) (end int64, _ error) {
	r, err := rdb.NewReader(file, file.Size(), l.maxFilterSize)
	if err == nil {
		r.TryNewer = l.store.settings().TriesNewerVersions()
	}
	databases := l.store.settings().Databases
	var key rdb.Key
	for err == nil {
		if err = r.Next(&key); err == nil && int64(key.DB) < databases {
			to.key(&key)
		} else if err == nil {
			return 0, fmt.Errorf("%s: key %q is in database %d (%s)", path, key.Name, key.DB, l.store.settings().MoreDatabases())
		} else if other, ok := errors.AsType[*rdb.UnsupportedError](err); ok {
			if err = l.unsupported(path, other.Type, other); err != nil {
				return 0, err
			}
		}
	}
	if l.salvaging && r != nil && !errors.Is(err, io.EOF) {
		_ = l.addLibraries(path, r.Libraries, to, true) // what fails is listed among the losses
	}
	switch {
	case errors.Is(err, io.EOF):
		return r.Offset(), l.addLibraries(path, r.Libraries, to, false)
	case errors.Is(err, bloom.ErrTooLarge):
		return 0, errFilterLimit(path, err)
	case l.salvaging && errors.Is(err, rdb.ErrChecksum):
		return r.Offset(), l.damaged(inFile(path, fmt.Errorf("%w: every key is kept, but some name or value is wrong", err)))
	case l.salvaging:
		err = fmt.Errorf("%w: the keys from there to byte %d are lost", err, file.Size())
	}
	return file.Size(), l.damaged(inFile(path, err))
}

func (l *loader) restore(k *rdb.Key) {
	l.resume()
	l.tx.DB = k.DB
	if key := l.store.host.Keyspace.Key(k.Name); k.Object != nil {
		l.tx.SetObject(key, k.Object, k.Expiry)
	} else {
		l.tx.SetString(key, k.Text, k.Expiry)
	}
}
