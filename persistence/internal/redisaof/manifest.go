// Package redisaof reads the append-only files of Redis and Valkey.
package redisaof

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/vfs"
)

const (
	folderName = "appendonlydir"
	// loneName is the whole log of a Redis older than 7.0.
	loneName = "appendonly.aof"

	maxManifestSize = 1 << 20
)

// Find returns the files to load from dir, in order: those in the manifest of
// appendonlydir, or else appendonly.aof. It returns none if there is neither.
func Find(files vfs.FS, dir string) (paths []string, err error) {
	folder := filepath.Join(dir, folderName)
	present, err := files.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(present) == 0 {
		return findLone(files, dir)
	}
	manifest, err := chooseManifest(present)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	manifest = filepath.Join(folder, manifest)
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

func findLone(files vfs.FS, dir string) ([]string, error) {
	present, err := files.ReadDir(dir)
	if err != nil || !slices.Contains(present, loneName) {
		return nil, err
	}
	return []string{filepath.Join(dir, loneName)}, nil
}

// chooseManifest goes by the ending, since the rest is Redis's appendfilename.
func chooseManifest(present []string) (string, error) {
	var manifests []string
	for _, name := range present {
		finished, temporary := strings.CutPrefix(name, "temp-")
		if temporary && slices.Contains(present, finished) {
			continue
		}
		// Archives made on macOS have a "._" file beside each real one.
		if strings.HasSuffix(name, ".manifest") && !strings.HasPrefix(name, "._") {
			manifests = append(manifests, name)
		}
	}
	switch len(manifests) {
	case 0:
		return "", errors.New("holds files but no manifest")
	case 1:
		return manifests[0], nil
	}
	return "", fmt.Errorf("holds the manifests %q: leave only the one to load", manifests)
}

func readManifest(files vfs.FS, path string) (names []string, err error) {
	file, err := files.OpenFile(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, 0, maxManifestSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxManifestSize {
		return nil, fmt.Errorf("is larger than %d bytes", maxManifestSize)
	}
	return parseManifest(text)
}

// parseManifest returns the name of the base, if any, and then the increments.
func parseManifest(text []byte) (names []string, err error) {
	list := listing{seen: map[string]bool{}}
	for i, line := range bytes.Split(bytes.TrimPrefix(text, []byte("\uFEFF")), []byte("\n")) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		if err := list.add(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	names = slices.Concat(list.base, list.increments)
	if len(names) == 0 {
		return nil, errors.New("lists no file to load")
	}
	return names, nil
}

// listing is what the lines of a manifest have said so far.
type listing struct {
	base, increments []string
	lastSequence     int64
	seen             map[string]bool
}

func (l *listing) add(line []byte) error {
	pairs, ok := words.Split(nil, line)
	if !ok || len(pairs)%2 != 0 {
		return errors.New("is not made of names and values")
	}
	fields := map[string][]byte{}
	for pair := range slices.Chunk(pairs, 2) {
		fields[strings.ToLower(string(pair[0]))] = pair[1]
	}
	name, kind := string(fields["file"]), strings.ToLower(string(fields["type"]))
	sequence, ok := number.ParseInt(fields["seq"])
	switch {
	case name == "" || kind == "" || !ok:
		return errors.New("needs a file, a type and a number as seq")
	case kind == "h":
		return nil // history: a later base has replaced it
	case kind != "b" && kind != "i":
		return fmt.Errorf("has the unknown type %q", kind)
	case l.seen[name]:
		return fmt.Errorf("lists %q again", name)
	case kind == "b" && l.base != nil:
		return errors.New("lists a second base")
	case kind == "b":
		l.base = []string{name}
	case sequence <= l.lastSequence:
		return fmt.Errorf("has seq %d after %d", sequence, l.lastSequence)
	default:
		l.increments, l.lastSequence = append(l.increments, name), sequence
	}
	l.seen[name] = true
	return nil
}
