package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func sameContents(t *testing.T, got, want snapshot) {
	t.Helper()
	if !maps.Equal(got.contents(), want.contents()) {
		t.Errorf("got %.300q\nwant %.300q", fmt.Sprint(got.contents()), fmt.Sprint(want.contents()))
	}
}

func TestChecksum(t *testing.T) {
	if sum := updateChecksum(updateChecksum(0, []byte("1234")), []byte("56789")); sum != 0xe9c6d914c4b8d9ca {
		t.Errorf("%#x", sum)
	}
}

// The servers were given the same data, but for filters and the time of day.
func TestMigrationFilesAgree(t *testing.T) {
	oldest := mustLoad(t, migrationFile(t, "redis-7.0.rdb"))
	for _, name := range []string{"redis-8.8.rdb", "valkey-9.1.rdb"} {
		s := mustLoad(t, migrationFile(t, name))
		if len(s.keys) != 49 || len(s.skipped) > 0 {
			t.Errorf("%s: %d keys, skipped %q", name, len(s.keys), s.skipped)
		}
		contents := s.contents()
		for key, want := range oldest.contents() {
			if got := contents[key]; got != want && !strings.Contains(key, "limit:") && !strings.Contains(key, "expired") {
				t.Errorf("%s: %q is %.100q, want %.100q", name, key, got, want)
			}
		}
		sameContents(t, mustLoad(t, save(t, s.keys...)), s)
	}
}

func TestServersLoadWhatWeWrite(t *testing.T) {
	original := migrationFile(t, "redis-7.0.rdb")
	for _, server := range []string{"redis", "valkey"} {
		t.Run(server, func(t *testing.T) {
			var summaries []string
			for _, file := range [][]byte{original, save(t, mustLoad(t, original).keys...)} {
				dir := t.TempDir()
				check(t, os.WriteFile(filepath.Join(dir, "dump.rdb"), file, 0o600))
				conn := runServer(t, server, dir)
				summary := conn.Must("DEBUG", "DIGEST").Text
				for _, key := range slices.Sorted(slices.Values(conn.Must("KEYS", "*").Texts())) {
					summary += fmt.Sprintf(" %q %d", key, conn.Must("PEXPIRETIME", key).Int)
				}
				summaries = append(summaries, summary)
			}
			if summaries[0] != summaries[1] || !strings.Contains(summaries[0], "hash:") {
				t.Errorf("the original gives %s\nours gives %s", summaries[0], summaries[1])
			}
		})
	}
}

func TestRecordsAroundKeys(t *testing.T) {
	file := withChecksum("REDIS0013\xfa\x01a\xc0\x40\xfe\x02\xfb\x05\x02\xf4\x01\x02\x03" +
		"\xfd\x01\x00\x00\x00\xf8\x41\x00\x00\x07seconds\x01v" +
		"\xfc\x00\x00\x00\x00\x00\x00\x00\x00\xf9\xff\x00\x04zero\x01v" +
		"\xfc\x05\x00\x00\x00\x00\x00\x00\x00\x02\x05empty\x00" +
		"\x00\x05plain\x01v\xfa\x03lua\x08return 1\xff")
	r, err := NewReader(bytes.NewReader(file), int64(len(file)), 0)
	if err != nil || !maps.Equal(r.Aux, map[string]string{"a": "64"}) {
		t.Fatal(r, err)
	}
	s := mustLoad(t, append(file, "*1\r\n$4\r\nPING\r\n"...))
	want := map[string]string{"2 seconds": "1000 string [v]", "2 zero": "1 string [v]", "2 plain": "0 string [v]"}
	if !maps.Equal(s.contents(), want) || s.end != int64(len(file)) {
		t.Errorf("%q, ending at %d of %d", s.contents(), s.end, len(file))
	}
}

func TestMagic(t *testing.T) {
	for _, magic := range []string{"REDIS0000", "REDIS0015", "REDIS0080", "VALKEY079", "VALKEY081"} {
		if _, err := load(withChecksum(magic + "\xff")); !errors.Is(err, ErrVersion) {
			t.Errorf("%s: %v", magic, err)
		}
	}
	for _, magic := range []string{"000000011", "REDIS+011", "*3\r\n$3\r\nS"} {
		if _, err := load(withChecksum(magic + "\xff")); err == nil || !strings.Contains(err.Error(), "not an RDB file") {
			t.Errorf("%q: %v", magic, err)
		}
	}
}

func TestChecksumMayBeZeroButNotWrong(t *testing.T) {
	mustLoad(t, []byte("REDIS0011\xff"+littleEndian(0, 8)))
	if _, err := load([]byte("REDIS0011\xff" + littleEndian(1, 8))); !errors.Is(err, ErrChecksum) {
		t.Error(err)
	}
}

func smallFiles(t testing.TB) [][]byte {
	everyEncoding := "REDIS0011"
	for _, c := range encodingCases() {
		if c.want != refused && len(c.body) < 100 {
			everyEncoding += c.body[:1] + "\x01k" + c.body[1:]
		}
	}
	everyEncoding += "\x07\x01f" + filterBody(4, 5, 64, 0)[1:]
	return [][]byte{withChecksum(everyEncoding + "\xff"), migrationFile(t, "redis-8.8-with-stream.rdb")}
}

func TestEveryCutAndFlipIsAnError(t *testing.T) {
	for _, file := range smallFiles(t) {
		mustLoad(t, file)
		for i := range file {
			var damage *DamageError
			for _, size := range []int{i, len(file)} {
				if _, err := loadFrom(bytes.NewReader(file[:i]), size); !errors.As(err, &damage) || damage.Offset > int64(i) {
					t.Fatalf("cut at %d: %v", i, err)
				}
			}
			for _, mask := range []byte{1, 2, 4, 8, 16, 32, 64, 128, 255} {
				flipped := bytes.Clone(file)
				flipped[i] ^= mask
				if _, err := load(flipped); !errors.As(err, &damage) && !errors.Is(err, ErrVersion) {
					t.Fatalf("byte %d flipped by %#x: %v", i, mask, err)
				}
			}
		}
	}
}

func TestSourceThatGivesAByteAtATime(t *testing.T) {
	file := migrationFile(t, "redis-8.8.rdb")
	s, err := loadFrom(iotest.OneByteReader(bytes.NewReader(file)), len(file))
	check(t, err)
	sameContents(t, s, mustLoad(t, file))
}

func TestErrorsOfTheDiskAreNotDamage(t *testing.T) {
	file, failure := migrationFile(t, "redis-8.8.rdb"), errors.New("the disk failed")
	if _, err := loadFrom(io.MultiReader(bytes.NewReader(file[:9000]), iotest.ErrReader(failure)), len(file)); !errors.Is(err, failure) {
		t.Errorf("reading: %v", err)
	}
	from, to := io.Pipe()
	from.CloseWithError(failure)
	w := NewWriter(to, nil)
	long := func() *LargeKey {
		return AsLarge(&Key{Text: make([]byte, blockSize)}, 1, func(text []byte) io.ReadCloser { return io.NopCloser(bytes.NewReader(text)) })
	}
	for _, err := range []error{w.WriteLarge(long()), w.WriteLarge(long()), w.Close()} {
		if !errors.Is(err, failure) {
			t.Errorf("writing: %v", err)
		}
	}
}

func limiters(n int) []Key {
	keys := make([]Key, n)
	for i := range keys {
		keys[i] = Key{Name: fmt.Appendf(nil, "limit:%07d", i), Expiry: 4102444800000, Text: []byte("4102444800000000000")}
	}
	return keys
}

func TestShortStringsAllocateNothing(t *testing.T) {
	file := withChecksum("REDIS0011" + strings.Repeat("\x00\x01k\x01v\x00\x01k\xc1\x00\x80\x00\x01k\xc3\x05\x14\x00a\xe0\x0a\x00", 200) + "\xff")
	r, err := NewReader(bytes.NewReader(file), int64(len(file)), 0)
	check(t, err)
	var k Key
	var records []byte
	if n := testing.AllocsPerRun(100, func() {
		for range 3 {
			check(t, r.Next(&k))
			records = AppendKey(records[:0], &k)
		}
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkMillionLimiters(b *testing.B) {
	keys := limiters(1_000_000)
	file := save(b, keys...)
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			r, err := NewReader(bytes.NewReader(file), int64(len(file)), 0)
			for k := new(Key); err == nil; {
				err = r.Next(k)
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
		}
	})
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			w := NewWriter(io.Discard, nil)
			var records []byte
			for i := range keys {
				records = AppendKey(records[:0], &keys[i])
				_, _ = w.Write(records) // Close reports it
			}
			check(b, w.Close())
		}
	})
}

func FuzzFile(f *testing.F) {
	for version := oldestVersion; version <= newestVersion; version++ {
		f.Add([]byte(unsummedFile(version)))
	}
	f.Add([]byte("REDIS0009" + emptySearch + "\xff"))
	for _, file := range append(smallFiles(f), readFile(f, "testdata/redis-7.0-unsupported.rdb")) {
		f.Add(file[:len(file)-checksumSize])
	}
	f.Fuzz(func(t *testing.T, unsummed []byte) {
		for _, file := range [][]byte{unsummed, withChecksum(string(unsummed))} {
			if s, err := load(file); err == nil {
				sameContents(t, mustLoad(t, save(t, s.keys...)), s)
			}
		}
	})
}
