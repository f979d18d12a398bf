package persistence

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/cellserver/cellserver/internal/util/yield"
	"github.com/cellserver/cellserver/internal/vfs"
)

const (
	tempSuffix     = ".tmp"
	originalSuffix = ".original"

	writeSize = 64 << 10
	// Syncing as it goes keeps a large file from holding up the log's syncs at its end.
	syncEveryBytes = 16 << 20
	// Writing a file takes turns with the requests that share its core: half as long as theirs, within these bounds.
	shortestTurn = 250 * time.Microsecond
	longestTurn  = 2 * time.Millisecond
)

// publish writes a file under another name, syncs it, renames it and syncs the
// folder. So after any crash, path is the old file or the whole new one.
func (s *Store) publish(ctx context.Context, path string, write func(io.Writer) error) (size int64, err error) {
	files, temp := s.host.Files, path+tempSuffix
	file, err := files.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return 0, err
	}
	syncing := &syncingWriter{file: file}
	buffered := bufio.NewWriterSize(s.paced(ctx, syncing), writeSize)
	err = inOrder(func() error { return write(buffered) }, buffered.Flush, file.Sync)
	if err = errors.Join(err, file.Close()); err == nil {
		err = files.Rename(temp, path)
	}
	if err != nil {
		_ = files.RemoveAll(temp) // the next try overwrites it anyway
		return 0, err
	}
	return syncing.written, files.SyncDir(filepath.Dir(path))
}

// inOrder runs steps up to the first that fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

type syncingWriter struct {
	file            vfs.File
	written, synced int64
}

func (w *syncingWriter) Write(data []byte) (int, error) {
	n, err := w.file.WriteAt(data, w.written)
	w.written += int64(n)
	if err == nil && w.written-w.synced >= syncEveryBytes {
		w.synced, err = w.written, w.file.Sync()
	}
	return n, err
}

type pacedWriter struct {
	ctx        context.Context
	out        io.Writer
	takesTurns bool
	turnEnds   time.Time
}

// paced needs job.
func (s *Store) paced(ctx context.Context, out io.Writer) *pacedWriter {
	return &pacedWriter{ctx: ctx, out: out, takesTurns: s.loaded && !s.blocksClients}
}

func (w *pacedWriter) Write(data []byte) (total int, err error) {
	for piece := range slices.Chunk(data, 2*writeSize) {
		w.awaitTurn()
		if err := w.ctx.Err(); err != nil {
			return total, err
		}
		n, err := w.out.Write(piece)
		total += n
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func (w *pacedWriter) awaitTurn() {
	if !w.takesTurns {
		return
	}
	stopped := time.Now()
	if stopped.Before(w.turnEnds) {
		return
	}
	yield.ToNetwork()
	turn := min(max(time.Since(stopped)/2, shortestTurn), longestTurn)
	w.turnEnds = time.Now().Add(turn)
}

// read opens a file for the time of one call.
func (s *Store) read(path string, use func(*io.SectionReader, fs.FileInfo) error) error {
	file, err := s.host.Files.OpenFile(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(file, 0, info.Size()), info)
}

func (s *Store) copyFile(ctx context.Context, from, to string) error {
	return s.read(from, func(source *io.SectionReader, _ fs.FileInfo) error {
		_, err := s.publish(ctx, to, func(w io.Writer) error {
			_, err := io.Copy(w, source)
			return err
		})
		return err
	})
}

// freePath returns a path in the folder that nothing has: name, or name with a
// number. It shows passed each one that is taken.
func (s *Store) freePath(name string, passed func(path string)) (string, error) {
	taken, err := s.host.Files.ReadDir(s.path())
	free := name
	for n := 2; slices.Contains(taken, free); n++ {
		passed(s.path(free))
		free = name + "-" + strconv.Itoa(n)
	}
	return s.path(free), err
}
