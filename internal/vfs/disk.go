package vfs

import "os"

// Disk is the operating system's file system.
type Disk struct{}

// OpenFile implements [FS].
func (Disk) OpenFile(path string, flag int) (File, error) {
	file, err := os.OpenFile(path, flag, 0o644)
	if err != nil {
		return nil, err
	}
	return diskFile{file}, nil
}

type diskFile struct{ *os.File }

func (f diskFile) Sync() error { return syncFile(f.File) }

func (f diskFile) Truncate(size int64) error { return truncateFile(f.File, size) }

// ReadDir implements [FS].
func (Disk) ReadDir(path string) ([]string, error) {
	entries, err := os.ReadDir(path)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Mkdir implements [FS].
func (Disk) Mkdir(path string) error { return os.Mkdir(path, 0o755) }

// Rename implements [FS].
func (Disk) Rename(from, to string) error { return rename(from, to) }

// RemoveAll implements [FS].
func (Disk) RemoveAll(path string) error { return removeAll(path) }
