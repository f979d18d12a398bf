// Package redisaof reads the append-only files of Redis and Valkey.
package redisaof

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/vfs"
)

const manifestSuffix = ".manifest"

// logStart matches a timestamp, or a command up to its name.
var logStart = regexp.MustCompile(`^(#TS:\d|\*\d+\r\n\$\d+\r\n[A-Za-z])`)

// manifestStart matches the first word of an entry, or a comment.
var manifestStart = regexp.MustCompile(`^\x{FEFF}?\s*(#|(?i:file|seq|type) )`)

// Names are Redis's appenddirname and appendfilename. Before Redis 7, the file is
// the whole log. Since then it names a manifest in the folder.
type Names struct{ Folder, File string }

// UsualNames are Redis's defaults.
func UsualNames() Names { return Names{Folder: "appendonlydir", File: "appendonly.aof"} }

func (n Names) String() string { return n.Folder + "/" + n.File }

// Find returns the files to load from dir, in order, or none if there is no log.
// Under other names it may be that of another server, which shares the folder.
func Find(files vfs.FS, dir string, names Names) ([]string, error) {
	beside, err := files.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(dir, names.Folder)
	present, err := files.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	logs := LogsAmong(present)
	// A file that the user has named counts for more than a manifest that nobody has.
	named := names.File != UsualNames().File
	switch {
	case slices.Contains(logs, names.File):
		return listedFiles(files, folder, names.File, present)
	case (named || len(present) == 0) && slices.Contains(beside, names.File):
		return []string{filepath.Join(dir, names.File)}, nil
	case len(present) == 0 || named && len(logs) > 0:
		return nil, nil
	case len(logs) == 0:
		return nil, fmt.Errorf("%s: holds files but no manifest", folder)
	case len(logs) > 1:
		return nil, fmt.Errorf("%s: holds the manifests of %q: leave only the one to load, or name it with --appendfilename", folder, logs)
	}
	return listedFiles(files, folder, logs[0], present)
}

// LogsAmong gives the appendfilename of each manifest among the names in a folder.
func LogsAmong(present []string) (logs []string) {
	for _, name := range present {
		finished, temporary := strings.CutPrefix(name, "temp-")
		if temporary && slices.Contains(present, finished) {
			continue
		}
		// Archives made on macOS have a "._" file beside each real one.
		if log, found := strings.CutSuffix(name, manifestSuffix); found && !strings.HasPrefix(name, "._") {
			logs = append(logs, log)
		}
	}
	return logs
}

// ManifestPath is where the manifest of a log lies.
func ManifestPath(folder, log string) string { return filepath.Join(folder, log+manifestSuffix) }

func listedFiles(files vfs.FS, folder, log string, present []string) (paths []string, err error) {
	manifest := ManifestPath(folder, log)
	names, err := readManifest(files, manifest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifest, err)
	}
	for _, name := range names {
		// This also keeps a name from leading out of the folder.
		if _, found := slices.BinarySearch(present, name); !found {
			return nil, fmt.Errorf("%s: lists %q, which is not in that folder", manifest, name)
		}
		paths = append(paths, filepath.Join(folder, name))
	}
	return paths, nil
}

// StartsWithCommands reports whether start is that of a log with no snapshot at its head.
func StartsWithCommands(start []byte) bool {
	return logStart.Match(start)
}

// StartsLikeManifest tells Redis's manifests from other programs'.
func StartsLikeManifest(start []byte) bool { return manifestStart.Match(start) }
