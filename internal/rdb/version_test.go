package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// An expiry in seconds has 32 bits, which end in 2038. The later one is in milliseconds.
const in2038, in2100 = 2147483647, 4102444800000

// A record is in the form that Redis wrote from one version of the format on.
type record struct {
	since            int
	before, body     string
	expiry           int64
	name, describing string
}

func recordsOfEveryAge() []record {
	return []record{
		{1, "", "\x00\xc1\x39\x30", 0, "integer", "string [12345]"},
		{1, "", "\x00\xc3\x08\x10\x01ab\x20\x01\xe0\x02\x00", 0, "compressed", "string [ababaaaaaaaaaaaa]"},
		{1, "\xfd" + littleEndian(in2038, 4), "\x00\x01v", in2038 * 1000, "seconds", "string [v]"},
		{1, "", "\x01\x02\x01a\xc0\x07", 0, "list", "list [a 7]"},
		{1, "", "\x02\x02\x01a\xc0\x07", 0, "set", "set [7 a]"},
		{1, "", "\x03\x03\x01a\xfe\x01b\xff\x01c\x130.10000000000000001", 0, "scores", "zset [b -Inf c 0.1 a +Inf]"},
		{1, "", "\x04\x01\x01a\x01b", 0, "hash", "hash [a b]"},
		{2, "", "\x09" + stored("\x02\x01a\x01\x02b..\x01c\x01\x00d\xff"), 0, "zipmap", "hash [a b c d]"},
		{2, "", "\x0a" + ziplistOf("\x01a", "\xc0\x07\x00"), 0, "ziplist", "list [a 7]"},
		{2, "", "\x0b" + stored("\x02\x00\x00\x00\x02\x00\x00\x00\xff\xff\x05\x00"), 0, "intset", "set [-1 5]"},
		{2, "", "\x0c" + ziplistOf("\x01a", "\xc0\x02\x00", "\x01b", "\x03inf"), 0, "zipped-scores", "zset [a 2 b +Inf]"},
		{3, "\xfc" + littleEndian(in2100, 8), "\x00\x01v", in2100, "milliseconds", "string [v]"},
		{4, "", "\x0d" + ziplistOf("\x01a", "\x01b"), 0, "zipped-hash", "hash [a b]"},
		{6, "", "\x0a" + ziplistOf("\xf3", "\xfe\x80", "\xf0\x00\x00\x01"), 0, "small-integers", "list [2 -128 65536]"},
		{7, "\xfb\x01\x00", "\x0e\x02" + ziplistOf("\x01a") + ziplistOf("\x01b"), 0, "quicklist", "list [a b]"},
		{8, "\xfa\x03lua\x08return 1", "\x05\x01\x01a" + one, 0, "binary-scores", "zset [a 1]"},
		{9, "\xf8\x05", "\x00\x01v", 0, "idle", "string [v]"},
		{10, "", "\x12\x01\x02" + listpackOf("\x81a"), 0, "listpack", "list [a]"},
		{11, "", "\x14" + listpackOf("\x81a"), 0, "packed-set", "set [a]"},
	}
}

func unsummedFile(version int) string {
	file := fmt.Sprintf("REDIS%04d\xfe\x00", version)
	for _, r := range recordsOfEveryAge() {
		if r.since <= version {
			file += r.before + r.body[:1] + stored(r.name) + r.body[1:]
		}
	}
	return file + "\xff"
}

func fileOfVersion(version int) []byte {
	if version < 5 {
		return []byte(unsummedFile(version))
	}
	return withChecksum(unsummedFile(version))
}

func contentsOfVersion(version int) map[string]string {
	contents := map[string]string{}
	for _, r := range recordsOfEveryAge() {
		if r.since <= version {
			contents["0 "+r.name] = fmt.Sprint(r.expiry, " ", r.describing)
		}
	}
	return contents
}

func TestEveryVersion(t *testing.T) {
	for version := 1; version <= newestVersion; version++ {
		file := fileOfVersion(version)
		if s := mustLoad(t, file); !maps.Equal(s.contents(), contentsOfVersion(version)) || s.end != int64(len(file)) {
			t.Errorf("version %d: %q, ending at %d of %d", version, s.contents(), s.end, len(file))
		}
		for size := range file {
			if _, err := load(file[:size]); err == nil {
				t.Fatalf("version %d loads though cut at %d", version, size)
			}
		}
	}
}

func TestRedisReadsEveryVersionAsWeDo(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "dump.rdb")
	redis := runServer(t, "redis", dir, "--sanitize-dump-payload", "yes")
	for version := 1; version <= newestVersion; version++ {
		check(t, os.WriteFile(path, fileOfVersion(version), 0o600))
		redis.Must("DEBUG", "RELOAD", "NOSAVE")
		redis.Must("SAVE")
		if got := mustLoad(t, readFile(t, path)).contents(); !maps.Equal(got, contentsOfVersion(version)) {
			t.Errorf("version %d: Redis has %q", version, got)
		}
	}
}

func TestPayloadsOfEveryVersion(t *testing.T) {
	for _, r := range recordsOfEveryAge() {
		k, err := DecodePayload(withChecksum(r.body+littleEndian(r.since, 2)), testLimit, testLimit)
		if err != nil || describe(k) != r.describing {
			t.Errorf("%s: %s, %v", r.name, describe(k), err)
		}
	}
}

func TestADamagedVersionDoesNotTurnTheChecksumOff(t *testing.T) {
	file := fileOfVersion(11)
	copy(file, "REDIS0001")
	if _, err := load(file); !errors.Is(err, ErrChecksum) {
		t.Error(err)
	}
}

func TestNewerVersions(t *testing.T) {
	try := func(file []byte) (snapshot, error) {
		r, err := NewReader(bytes.NewReader(file), int64(len(file)), testLimit)
		check(t, err)
		r.TryNewer = true
		return readAll(r)
	}
	for _, magic := range []string{"REDIS0015", "VALKEY081"} {
		file := withChecksum(magic + unsummedFile(11)[MagicSize:])
		if _, err := load(file); !errors.Is(err, ErrVersion) || !strings.Contains(err.Error(), "newer than") {
			t.Errorf("%s: %v", magic, err)
		}
		if s, err := try(file); err != nil || !maps.Equal(s.contents(), contentsOfVersion(11)) {
			t.Errorf("%s, tried: %q, %v", magic, s.contents(), err)
		}
		if _, err := try(withChecksum(magic + "\x63\x01k\x01v\xff")); !errors.Is(err, ErrVersion) || !strings.Contains(err.Error(), "unknown type 99") {
			t.Errorf("%s with a new type: %v", magic, err)
		}
	}
}

func TestRelabel(t *testing.T) {
	const body = "\x00\x01v"
	damaged := []byte(body + "\x0f\x00checksum")
	for _, c := range []struct{ given, want []byte }{
		{withChecksum(body + "\x0f\x00"), payloadOf(body)},
		{withChecksum(body + "\x50\x00"), payloadOf(body)},
		{withChecksum(body + "\x06\x00"), withChecksum(body + "\x06\x00")},
		{damaged, damaged},
		{[]byte("short"), []byte("short")},
	} {
		given := bytes.Clone(c.given)
		if got := Relabel(given); !bytes.Equal(got, c.want) || !bytes.Equal(given, c.given) {
			t.Errorf("%q became %q, and gave %q", c.given, given, got)
		}
	}
}
