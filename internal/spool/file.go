// Package spool keeps bytes that are on their way somewhere in the data folder, and not in memory.
package spool

import (
	"crypto/rand"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/cellserver/cellserver/internal/vfs"
)

// A Folder is where the files go.
type Folder struct {
	Files    vfs.FS
	Path     string
	Log      *slog.Logger
	Spillers *Spillers
}

// A File is written once, from its start, and is gone when it is closed.
type File struct {
	file   vfs.File
	size   int64
	remove func() error
}

// NewFile makes an empty file.
func (f Folder) NewFile() (*File, error) {
	path := filepath.Join(f.Path, "transfer-"+rand.Text()+".tmp")
	file, err := f.Files.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	s := &File{file: file, remove: func() error { return f.Files.RemoveAll(path) }}
	_ = s.remove() // so that a crash leaves nothing; Windows allows it only in Close
	return s, nil
}

func (s *File) Write(data []byte) (int, error) {
	n, err := s.file.WriteAt(data, s.size)
	s.size += int64(n)
	return n, err
}

// Contents reads what has been written so far.
func (s *File) Contents() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

// Close removes the file.
func (s *File) Close() error {
	_ = s.file.Truncate(0) // frees its blocks as Close would, but holds up no other goroutine
	s.file.Close()
	return s.remove()
}
