package replication

import (
	"io"
	"os"
	"path/filepath"

	"github.com/cellserver/cellserver/internal/vfs"
)

// A spool is a file in the data folder that holds a snapshot during its transfer.
type spool struct {
	file   vfs.File
	size   int64
	remove func() error
}

func (n *Node) newSpool() (*spool, error) {
	files, path := n.host.Files, filepath.Join(n.settings().Dir, "transfer-"+randomID()+".tmp")
	file, err := files.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	s := &spool{file: file, remove: func() error { return files.RemoveAll(path) }}
	_ = s.remove() // so that a crash leaves nothing; Windows allows it only in Close
	return s, nil
}

func (s *spool) Write(data []byte) (int, error) {
	n, err := s.file.WriteAt(data, s.size)
	s.size += int64(n)
	return n, err
}

func (s *spool) contents() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

func (s *spool) Close() error {
	s.file.Close()
	return s.remove()
}
