//go:build !linux || !(amd64 || arm64) || portable || go1.27

package vfs

import "os"

func syncFile(file *os.File) error { return file.Sync() }

func truncateFile(file *os.File, size int64) error { return file.Truncate(size) }

func rename(from, to string) error { return os.Rename(from, to) }

func removeAll(path string) error { return os.RemoveAll(path) }
