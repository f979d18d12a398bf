package faultfs

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cellserver/cellserver/internal/vfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, f *FS, path, text string, offset int64) vfs.File {
	t.Helper()
	file, err := f.OpenFile(path, os.O_RDWR|os.O_CREATE)
	must(t, err)
	_, err = file.WriteAt([]byte(text), offset)
	must(t, err)
	return file
}

// contents lists the files of /d as name=text.
func contents(t *testing.T, f *FS) string {
	t.Helper()
	names, err := f.ReadDir("/d")
	must(t, err)
	for i, name := range names {
		file, err := f.OpenFile("/d/"+name, os.O_RDONLY)
		must(t, err)
		data, err := io.ReadAll(io.NewSectionReader(file, 0, 1<<20))
		must(t, err)
		names[i] = fmt.Sprintf("%s=%s", name, data)
	}
	return strings.Join(names, " ")
}

func expectCuts(t *testing.T, f *FS, want ...string) {
	t.Helper()
	seen := map[string]bool{}
	for seed := range uint64(500) {
		seen[contents(t, f.PowerCut(seed))] = true
	}
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, want) {
		t.Errorf("power cuts leave %q, want %q", got, want)
	}
}

func TestNamesNeedTheirFolderSynced(t *testing.T) {
	f := New("/d")
	must(t, write(t, f, "/d/a", "1", 0).Sync())
	expectCuts(t, f, "", "a=1")
	must(t, f.SyncDir("/d"))
	must(t, write(t, f, "/d/b", "2", 0).Sync())
	must(t, f.Rename("/d/b", "/d/a"))
	expectCuts(t, f, "a=1", "a=1 b=2", "a=2")
	must(t, f.SyncDir("/d"))
	must(t, f.RemoveAll("/d/a"))
	expectCuts(t, f, "a=2", "")
}

func TestSectorsAreLostInAnyOrder(t *testing.T) {
	f, synced := New("/d"), strings.Repeat("x", sectorSize-1)
	file := write(t, f, "/d/a", synced, 0)
	must(t, errors.Join(file.Sync(), f.SyncDir("/d")))
	write(t, f, "/d/a", "12", sectorSize-1)
	killed, a := f.Kill(), "a="+synced
	must(t, file.Sync())
	expectCuts(t, f, a+"12")
	if contents(t, killed) != a+"12" || contents(t, killed.PowerCut(0)) != a {
		t.Error("a kill must keep what was written, and not sync it")
	}
	expectCuts(t, killed, a, a+"1", a+"\x00", a+"12", a+"1\x00", a+"\x002", a+"\x00\x00")
}

func TestFaults(t *testing.T) {
	f := New("/d")
	file := write(t, f, "/d/a", "", 0)
	must(t, f.SyncDir("/d"))
	f.SetHook(func(Op) error { return syscall.ENOSPC })
	if n, err := file.WriteAt([]byte("1234"), 0); n != 2 || !errors.Is(err, syscall.ENOSPC) || file.Sync() == nil {
		t.Errorf("on a full disk: %d, %v", n, err)
	}
	f.SetHook(nil)
	must(t, file.Sync())
	expectCuts(t, f, "a=\x00\x00")
	if got := contents(t, f); got != "a=12" {
		t.Errorf("programs see %q", got)
	}
}
