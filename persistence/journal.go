package persistence

import (
	"errors"
	"log/slog"
	"runtime"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/durable"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/vfs"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/persistence/internal/logfile"
	"github.com/cellserver/cellserver/resp"
)

const (
	// maxUnwritten is how much waits for a failing disk. Past it, the journal is
	// given up, and a new log is written from memory when the disk is back.
	maxUnwritten = 64 << 20
	maxKeptFrame = 1 << 20
	// From this size on, a frame is written though no reply waits for it, so that the next one does not wait for long.
	fullFrame = 256 << 10
)

var errJournalClosed = errors.New("the log is closed")

// A journal writes the effects to the log, many transactions to one frame.
type journal struct {
	log *slog.Logger
	// filled is told of a full frame.
	filled chan<- struct{}

	// progress is told of syncs. It is nil until the log has a base, without which it would not be loaded.
	progress atomic.Pointer[durable.Progress]

	appended atomic.Uint64 // transactions, counting on from the journal before
	written  atomic.Uint64
	durable  atomic.Uint64 // of those written, the ones known to be synced
	size     atomic.Int64  // of the file being written
	// failure is nil while all is well. A failed write is tried again.
	failure atomic.Pointer[error]
	// broken means that effects were lost, so this journal will never be well again.
	broken atomic.Bool

	// filling guards the three fields below it. It is taken under shard locks, so never held during I/O.
	filling lockorder.Mutex[lockorder.Sink]
	open    resp.Writer // a frame, with room for its header
	db      int         // selected at the end of it
	full    []frame

	writing lockorder.Mutex[lockorder.LogFile] // guards the fields below it, and is held during a write
	file    *segment
	unsent  []frame // taken from full, and not yet written
	spare   []byte
}

type frame struct {
	data []byte
	next *segment // the file that follows this frame, if it is its file's last
	mark *mark
}

// A segment is one file of the log.
type segment struct {
	vfs.File
	generation uint64
	size       int64 // guarded by journal.writing, as is ragged
	ragged     bool  // a failed write may have left bytes past size

	syncing lockorder.Mutex[lockorder.LogSync] // guards syncErr, and is held during a sync
	synced  atomic.Int64
	syncErr error // for good: after a failed sync, the system may have dropped the data
}

func (f *segment) syncTo(size int64) error { return f.sync(size, false) }

func (f *segment) sync(size int64, again bool) error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	if f.syncErr == nil && (again || f.synced.Load() < size) {
		f.syncErr = f.Sync()
		if f.syncErr == nil {
			f.synced.Store(size)
		}
	}
	return f.syncErr
}

func newJournal(file *segment, log *slog.Logger) *journal {
	j := &journal{log: log, file: file}
	j.open.Buf = make([]byte, logfile.FrameHeaderSize)
	j.size.Store(file.size)
	return j
}

func (j *journal) append(effects keyspace.Effects) {
	j.filling.Lock()
	defer j.filling.Unlock()
	j.appended.Add(1)
	if cause := j.failure.Load(); cause != nil && (j.broken.Load() || len(j.open.Buf) > maxUnwritten) {
		_ = j.abandon(*cause)
		return
	}
	if effects.FirstDB != j.db {
		j.open.Array(2)
		j.open.BulkString("SELECT")
		j.open.BulkInt(int64(effects.FirstDB))
	}
	j.db = effects.LastDB
	j.open.Buf = append(j.open.Buf, effects.Commands...)
	if len(j.open.Buf) >= fullFrame && j.failure.Load() == nil {
		select {
		case j.filled <- struct{}{}:
		default:
		}
	}
}

// closeFrame needs filling. The new frame goes into buffer.
func (j *journal) closeFrame(next *segment, buffer []byte) {
	j.full = append(j.full, frame{data: j.open.Buf, next: next})
	j.open.Buf, j.db = append(buffer[:0], make([]byte, logfile.FrameHeaderSize)...), 0
}

// switchTo sends all later effects to another file. It does no I/O.
func (j *journal) switchTo(next *segment) {
	j.filling.Lock()
	defer j.filling.Unlock()
	j.closeFrame(next, nil)
}

// commit returns when all that has been appended is written, and synced if asked.
func (j *journal) commit(sync bool) error {
	done := &j.written
	if sync {
		done = &j.durable
	}
	target := j.appended.Load()
	if done.Load() >= target {
		return nil
	}
	// Let the other connections that are ready add their effects, so that one
	// write serves them all.
	runtime.Gosched()
	if done.Load() >= target {
		return nil
	}
	if err := errorIn(&j.failure); err != nil {
		return err
	}
	j.writing.Lock()
	defer j.writing.Unlock()
	if done.Load() >= target {
		return nil
	}
	return j.writeAll(sync)
}

// flush writes what has been appended, and returns a way to sync it.
func (j *journal) flush() (syncLater func() error, err error) {
	j.writing.Lock()
	defer j.writing.Unlock()
	err = j.writeAll(false)
	file, size, written := j.file, j.file.size, j.written.Load()
	return func() error {
		err := file.syncTo(size)
		if err == nil {
			j.reportSynced(written)
		}
		return j.abandon(err)
	}, err
}

func (j *journal) reportSynced(transactions uint64) {
	if progress := j.progress.Load(); progress != nil {
		progress.Reach(durable.Mark(transactions))
	}
}

// sync writes and syncs without holding up the commits meanwhile.
func (j *journal) sync() error {
	syncLater, err := j.flush()
	return errors.Join(err, syncLater())
}

// writeAll needs writing.
func (j *journal) writeAll(sync bool) error {
	if err := j.writeUnsent(); err != nil {
		return err
	}
	j.filling.Lock()
	target := j.appended.Load()
	if len(j.open.Buf) > logfile.FrameHeaderSize {
		j.closeFrame(nil, j.spare)
		j.spare = nil
	}
	j.unsent, j.full = j.full, j.unsent
	j.filling.Unlock()

	if err := j.writeUnsent(); err != nil {
		return err
	}
	if sync {
		if err := j.abandon(j.file.syncTo(j.file.size)); err != nil {
			return err
		}
	}
	return j.succeed(target, sync)
}

func (j *journal) succeed(target uint64, synced bool) error {
	if cause := j.failure.Load(); cause != nil {
		j.filling.Lock() // append must not give up on us half way
		defer j.filling.Unlock()
		if j.broken.Load() {
			return *cause
		}
		recovered := j.failure.CompareAndSwap(cause, nil)
		if !recovered {
			return *cause
		}
		j.log.Warn("the log can be written again")
	}
	j.written.Store(target)
	if synced {
		j.durable.Store(target)
		j.reportSynced(target)
	}
	return nil
}

func (j *journal) writeUnsent() error {
	if j.broken.Load() {
		return errorIn(&j.failure)
	}
	for i := range j.unsent {
		if err := j.write(&j.unsent[i]); err != nil {
			j.unsent = j.unsent[i:]
			return err
		}
	}
	clear(j.unsent)
	j.unsent = j.unsent[:0]
	return nil
}

func (j *journal) write(f *frame) error {
	file := j.file
	if err := j.writeAtEnd(f); err != nil {
		isNews := j.failure.CompareAndSwap(nil, new(err))
		if isNews {
			j.log.Error("cannot write the log", "error", err)
		}
		return err
	}
	file.size += int64(len(f.data))
	if f.mark != nil {
		f.mark.reached = position{file.generation, file.size}
	}
	if cap(f.data) <= maxKeptFrame {
		j.spare = f.data
	}
	if f.next != nil {
		// Or a power cut could keep the next file's start and lose this one's end.
		if err := j.abandon(file.syncTo(file.size)); err != nil {
			return err
		}
		file.Close()
		j.file = f.next
	}
	j.size.Store(j.file.size)
	return nil
}

func (j *journal) writeAtEnd(f *frame) error {
	file := j.file
	if file.ragged {
		// Or a power cut could leave half a sector inside the frame, which looks like damage.
		if err := file.Truncate(file.size); err != nil {
			return err
		}
		if err := j.abandon(file.sync(file.size, true)); err != nil {
			return err
		}
	}
	at := logfile.Position{Generation: file.generation, Offset: file.size, Synced: file.synced.Load()}
	logfile.FinishFrame(f.data, at, f.next != nil)
	_, err := file.WriteAt(f.data, file.size)
	file.ragged = err != nil
	return err
}

// fault tells why the journal is failing. One that was closed with all written has not failed.
func (j *journal) fault() error {
	if err := errorIn(&j.failure); err != nil && !errors.Is(err, errJournalClosed) {
		return err
	}
	return nil
}

// abandon breaks the journal if err is not nil, and returns err.
func (j *journal) abandon(err error) error {
	if err != nil && !j.broken.Load() {
		j.failure.Store(new(err))
		j.broken.Store(true)
		j.log.Error("the log is incomplete, and will be written anew", "error", err)
	}
	return err
}

// close fails if some effects have not reached the disk.
func (j *journal) close() error {
	j.writing.Lock()
	defer j.writing.Unlock()
	err := j.writeAll(true)
	if err == nil {
		j.seal()
	}
	j.file.Close()
	for _, f := range append(j.unsent, j.full...) {
		if f.next != nil {
			f.next.Close()
		}
	}
	j.failure.CompareAndSwap(nil, new(errJournalClosed))
	j.broken.Store(true)
	return err
}

// seal follows the synced effects with an empty frame, which says that they are synced:
// any fault found in them later is then damage, not a torn tail. Nothing is lost if it fails.
func (j *journal) seal() {
	if err := j.write(&frame{data: make([]byte, logfile.FrameHeaderSize)}); err == nil {
		_ = j.file.syncTo(j.file.size)
	}
}
