package vfs

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A memoryFile is an open file of a Memory, or the lock on a folder.
type memoryFile struct {
	mu     *lockorder.Mutex[lockorder.Leaf] // the Memory's
	node   *node
	path   string
	flag   int
	closed bool
}

// use runs action under the lock, unless the file is closed or not open for it.
func (f *memoryFile) use(op string, allowed bool, action func()) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return pathError(op, f.path, fs.ErrClosed)
	}
	if !allowed {
		return pathError(op, f.path, syscall.EINVAL)
	}
	action()
	return nil
}

func (f *memoryFile) writable() bool { return f.flag&(os.O_WRONLY|os.O_RDWR) != 0 }

func (f *memoryFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if refusal := f.use("read", f.flag&os.O_WRONLY == 0, func() {
		n, err = bytes.NewReader(f.node.data).ReadAt(p, offset)
	}); refusal != nil {
		return 0, refusal
	}
	return n, err
}

func (f *memoryFile) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.use("write", f.writable() && f.flag&os.O_APPEND == 0 && offset >= 0, func() {
		if len(p) > 0 {
			f.node.extend(offset + int64(len(p)))
			n = copy(f.node.data[offset:], p)
		}
	})
	return n, err
}

func (f *memoryFile) Truncate(size int64) error {
	return f.use("truncate", f.writable() && size >= 0, func() {
		f.node.extend(size)
		f.node.data = f.node.data[:size]
	})
}

func (f *memoryFile) Sync() error { return f.use("sync", true, func() {}) }

func (f *memoryFile) Close() error {
	return f.use("close", true, func() { f.closed, f.node.locked = true, false })
}

func (f *memoryFile) Stat() (info fs.FileInfo, err error) {
	err = f.use("stat", true, func() { info = fileInfo{filepath.Base(f.path), int64(len(f.node.data))} })
	return info, err
}

func (n *node) extend(size int64) {
	n.data = append(n.data, make([]byte, max(0, size-int64(len(n.data))))...)
}

type fileInfo struct {
	name string
	size int64
}

func (i fileInfo) Name() string     { return i.name }
func (i fileInfo) Size() int64      { return i.size }
func (fileInfo) Mode() fs.FileMode  { return 0o644 }
func (fileInfo) ModTime() time.Time { return time.Time{} }
func (fileInfo) IsDir() bool        { return false }
func (fileInfo) Sys() any           { return nil }
