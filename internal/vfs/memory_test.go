//go:build unix

package vfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// exercise does seeded operations in dir and describes each outcome.
func exercise(t *testing.T, files FS, dir string, seed uint64) (outcomes []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	note := func(op string, result any, err error) {
		outcomes = append(outcomes, fmt.Sprint(op, " ", result, err != nil, errors.Is(err, fs.ErrNotExist),
			errors.Is(err, fs.ErrExist), errors.Is(err, io.EOF), errors.Is(err, ErrLocked)))
	}
	pick := func(names ...string) string { return filepath.Join(dir, names[random.IntN(len(names))]) }
	flags := []int{os.O_RDONLY, os.O_RDWR, os.O_RDWR | os.O_CREATE, os.O_WRONLY | os.O_CREATE | os.O_EXCL, os.O_RDWR | os.O_CREATE | os.O_TRUNC}
	var file File
	for range 300 {
		path, folder := pick("a", "b", "d/a", "e/a"), pick("d", "e")
		switch op := random.IntN(11); {
		case op < 2 || file == nil:
			opened, err := files.OpenFile(path, flags[random.IntN(len(flags))])
			note("open", nil, err)
			if err == nil {
				file = opened
				t.Cleanup(func() { opened.Close() })
			}
		case op == 2:
			note("mkdir", nil, files.Mkdir(folder))
		case op == 3:
			note("rename", nil, files.Rename(path, pick("a", "b", "d/a")))
		case op == 4:
			note("remove", nil, files.RemoveAll(pick("a", "d", "e/a")))
		case op == 5:
			names, err := files.ReadDir(folder)
			note("list", names, err)
		case op == 6:
			n, err := file.WriteAt([]byte(fmt.Sprint(random.Uint32())), random.Int64N(20))
			note("write", n, err)
		case op == 7:
			note("truncate", nil, file.Truncate(random.Int64N(20)))
		case op == 8:
			first, err := files.Lock(folder)
			note("lock", nil, err)
			if err == nil {
				_, err = files.Lock(folder)
				note("lock again", first.Close(), err)
			}
		default:
			buffer := make([]byte, 10)
			n, err := file.ReadAt(buffer, random.Int64N(20))
			note("read", buffer[:n], err)
			info, err := file.Stat()
			note("stat", info.Size(), err)
		}
	}
	return outcomes
}

func TestMemoryActsLikeDisk(t *testing.T) {
	for seed := range uint64(10) {
		memory, dir := NewMemory(), t.TempDir()
		if err := memory.MkdirAll(dir); err != nil {
			t.Fatal(err)
		}
		got := exercise(t, memory, dir, seed)
		for i, want := range exercise(t, Disk{}, dir, seed) {
			if got[i] != want {
				t.Fatalf("seed %d, step %d: got %s, want %s", seed, i, got[i], want)
			}
		}
	}
}
