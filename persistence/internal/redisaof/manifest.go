package redisaof

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/vfs"
)

const maxManifestSize = 1 << 20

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
