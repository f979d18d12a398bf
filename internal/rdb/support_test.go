package rdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/value"
)

const testLimit = 64 << 20

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func migrationFile(t testing.TB, name string) []byte {
	t.Helper()
	return readFile(t, "../../testdata/migration/"+name)
}

// A snapshot is all that a file holds.
type snapshot struct {
	keys      []Key
	skipped   []string
	libraries []string
	end       int64
}

func load(file []byte) (snapshot, error) { return loadFrom(bytes.NewReader(file), len(file)) }

func loadFrom(source io.Reader, size int) (snapshot, error) {
	r, err := NewReader(source, int64(size), testLimit)
	if err != nil {
		return snapshot{}, err
	}
	return readAll(r)
}

func readAll(r *Reader) (s snapshot, err error) {
	for err == nil {
		var k Key
		var unsupported *UnsupportedError
		switch err = r.Next(&k); {
		case err == nil:
			k.Name, k.Text = bytes.Clone(k.Name), bytes.Clone(k.Text)
			s.keys = append(s.keys, k)
		case errors.As(err, &unsupported):
			s.skipped, err = append(s.skipped, fmt.Sprintf("%s=%s", unsupported.Key, unsupported.Type)), nil
		case errors.Is(err, io.EOF):
			s.end, s.libraries = r.Offset(), r.Libraries
			slices.Sort(s.skipped)
			return s, nil
		}
	}
	return s, err
}

func mustLoad(t testing.TB, file []byte) snapshot {
	t.Helper()
	s, err := load(file)
	check(t, err)
	return s
}

func save(t testing.TB, keys ...Key) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(&file, map[string]string{"redis-bits": "64"})
	for _, k := range keys {
		_, err := w.Write(AppendKey(AppendSelect(nil, k.DB), &k))
		check(t, err)
	}
	check(t, w.Close())
	return file.Bytes()
}

// contents describes each key, under its database and name.
func (s snapshot) contents() map[string]string {
	described := map[string]string{}
	for _, k := range s.keys {
		described[fmt.Sprintf("%d %s", k.DB, k.Name)] = fmt.Sprint(k.Expiry, " ", describe(k))
	}
	return described
}

// describe gives a value's type and items, sorted where they have no order.
func describe(k Key) string {
	var items []string
	switch object := k.Object.(type) {
	case nil:
		return fmt.Sprintf("string [%s]", k.Text)
	case *value.List:
		for item := range object.All() {
			items = append(items, string(item))
		}
	case *value.Set:
		for member := range object.All() {
			items = append(items, string(member))
		}
		slices.Sort(items)
	case *value.Hash:
		for field, text := range object.All() {
			items = append(items, fmt.Sprintf("%s %s", field, text))
		}
		slices.Sort(items)
	case *value.SortedSet:
		for member, score := range object.All() {
			items = append(items, fmt.Sprintf("%s %g", member, score))
		}
	case value.Cuckoo:
		items = []string{string(appendCuckoo(nil, object))}
	case value.Filter:
		var bits []byte
		for range object.Layers() {
			bits = object.AppendChunk(bits, int64(len(bits)), testLimit)
		}
		items = []string{string(object.Header()), string(bits)}
	}
	return fmt.Sprint(k.Object.Type(), " ", items)
}

func withChecksum(data string) []byte {
	return binary.LittleEndian.AppendUint64([]byte(data), updateChecksum(0, []byte(data)))
}

func payloadOf(body string) []byte { return withChecksum(body + "\x0b\x00") }

// stored makes a plain string of the format.
func stored(text string) string { return string(appendString(nil, []byte(text))) }

// runServer runs "redis" or "valkey" on dir, with DEBUG allowed.
func runServer(t *testing.T, name, dir string, flags ...string) testkit.Conn {
	t.Helper()
	flags = append(flags, "--dir", dir, "--enable-debug-command", "yes")
	if name == "redis" {
		return testkit.Connect(t, testkit.RunRedis(t, flags...).Addr)
	}
	path := testkit.NeedProgram(t, "valkey-server")
	return testkit.Connect(t, testkit.Run(t, testkit.Program{Path: path, Flags: flags}).Addr)
}
