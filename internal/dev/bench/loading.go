//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// saveData writes, under dir, the files that the two sides will load in every round.
func saveData(ours, yardstick *turn, dir string) error {
	if err := ours.save(filepath.Join(dir, "ours")); err != nil {
		return err
	}
	if yardstick.kind == loadingDump {
		yardstick.saved = ours.saved
		return nil
	}
	return yardstick.save(filepath.Join(dir, "yardstick"))
}

func (t *turn) save(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	t.saved = dir
	return withServer(inFolder(t.program, dir), func(server *testkit.Process) error {
		g, _, err := t.fill(server)
		if err != nil {
			return err
		}
		g.close()
		if t.kind == loadingDump {
			_, err = call(server, "SAVE")
		}
		return err
	})
}

// measureLoad starts the server on a copy, since a server may change its folder.
func (t turn) measureLoad() (figures, error) {
	dir := t.saved + "-copy"
	defer os.RemoveAll(dir)
	if err := copySynced(dir, t.saved); err != nil {
		return figures{}, err
	}
	var f figures
	start := time.Now()
	err := withServer(inFolder(t.program, dir), func(server *testkit.Process) error {
		f[loadMillis] = millis(time.Since(start))
		size, err := call(server, "DBSIZE")
		if err == nil && size.Int != int64(t.keys) {
			err = fmt.Errorf("%d keys were loaded, not %d", size.Int, t.keys)
		}
		return err
	})
	return f, err
}

// copySynced leaves nothing unwritten, or a server that syncs its files at start-up would pay for the copy.
func copySynced(to, from string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return filepath.WalkDir(to, func(path string, _ os.DirEntry, err error) error {
		if err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return file.Sync()
	})
}

func inFolder(program testkit.Program, dir string) testkit.Program {
	program.Flags = slices.Concat(program.Flags, []string{"--dir", dir})
	return program
}

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
