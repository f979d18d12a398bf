package rdb

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// expectSkipped takes a file that also has one string.
func expectSkipped(t *testing.T, file []byte, want ...string) {
	t.Helper()
	slices.Sort(want)
	if s := mustLoad(t, file); len(s.keys) != 1 || !slices.Equal(s.skipped, want) {
		t.Errorf("%d keys, skipped %q, want %q", len(s.keys), s.skipped, want)
	}
}

func TestSkippingInRecordedFiles(t *testing.T) {
	if s := mustLoad(t, migrationFile(t, "redis-8.8-with-stream.rdb")); len(s.keys) != 2 || !slices.Equal(s.skipped, []string{"events=stream"}) {
		t.Errorf("%d keys, skipped %q", len(s.keys), s.skipped)
	}
	// Saved by Redis 7.0.15 under allkeys-lru: a stream with pending entries, a function and a string.
	expectSkipped(t, readFile(t, "testdata/redis-7.0-unsupported.rdb"), "s=stream")
}

func TestSkippingWhatServersSave(t *testing.T) {
	shared := []string{
		"SET plain v",
		"XADD s 1-1 a b", "XADD s 2-1 a c", "XADD s 3-1 d e", "XDEL s 2-1",
		"XGROUP CREATE s g 0", "XGROUP CREATE s idle $", "XREADGROUP GROUP g reader STREAMS s >",
		"XGROUP CREATE empty g $ MKSTREAM",
		"HSET small a 1 b 2", "HEXPIRE small 9999 FIELDS 1 a",
		"HSET large a 1 b " + strings.Repeat("x", 100), "HEXPIRE large 9999 FIELDS 1 a",
	}
	sharedSkipped := []string{"s=stream", "empty=stream", "small=hash with field expiry", "large=hash with field expiry"}
	for server, own := range map[string]struct {
		policy            string
		commands, skipped []string
	}{
		"valkey": {policy: "allkeys-lru"},
		"redis": {"allkeys-lfu", []string{
			"XNACK s g FAIL IDS 1 1-1", "XADD s IDMP producer first * a b", "XADD s IDMP other second * a b",
			"ARSET sparse 1000000 7 1.5 short " + strings.Repeat("long", 20), "ARINSERT appended a b",
			"VADD vectors VALUES 2 1 0 a", "VADD vectors VALUES 2 0 1 b",
		}, []string{"sparse=array", "appended=array", "vectors=vector set (vectorset)"}},
	} {
		t.Run(server, func(t *testing.T) {
			dir := t.TempDir()
			conn := runServer(t, server, dir, "--maxmemory-policy", own.policy)
			for _, line := range slices.Concat(shared, own.commands) {
				conn.Must(strings.Fields(line)...)
			}
			const library = "#!lua name=library\nredis.register_function('f', function() return 1 end)"
			conn.Must("FUNCTION", "LOAD", library)
			conn.Must("SAVE")
			expectSkipped(t, readFile(t, filepath.Join(dir, "dump.rdb")), slices.Concat(sharedSkipped, own.skipped)...)
			saved := mustLoad(t, readFile(t, filepath.Join(dir, "dump.rdb"))).libraries
			dumped, err := DecodeLibraries([]byte(conn.Must("FUNCTION", "DUMP").Text), testLimit)
			if want := []string{library}; err != nil || !slices.Equal(saved, want) || !slices.Equal(dumped, want) {
				t.Errorf("the libraries: saved %q, dumped %q, %v", saved, dumped, err)
			}
			var unsupported *UnsupportedError
			if _, err := DecodePayload([]byte(conn.Must("DUMP", "large").Text), testLimit, 0); !errors.As(err, &unsupported) {
				t.Errorf("the payload of a hash with field expiry: %v", err)
			}
		})
	}
}

// formerValues are in encodings that Redis 8.8 reads but does not write.
func formerValues() map[string]string {
	const time = "\x00\xd8\xc3\x2c\xbb\x03\x00\x00"
	const id = "\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x01"
	nodes := "\x01" + stored(id) + listpackOf("\x01", "\x00", "\x01", "\x81a", "\x00", "\x02", "\x00", "\x00", "\x81b", "\x04")
	pending := "\x01" + id + time + "\x01"
	return map[string]string{
		"\x0f" + nodes + "\x01\x01\x01" + "\x01\x01g\x01\x01" + pending + "\x01\x01c" + time + "\x01" + id: "stream",
		"\x1a" + nodes + "\x01\x01\x01\x01\x01\x00\x00\x01" + "\x01\x01g\x01\x01\x01" + pending +
			"\x01\x01c" + time + time + "\x01" + id + "\x0a\x0a\x00\x00\x00": "stream",
		"\x16\x01\x81\x00\x00\x03\xbb\x2c\xc3\xd8\x00\x01a\x01b": "hash with field expiry",
		"\x17" + listpackOf("\x81a", "\x81b", "\xf4"+time):       "hash with field expiry",
	}
}

func TestSkippingFormerValues(t *testing.T) {
	for body, words := range formerValues() {
		expectSkipped(t, withChecksum("REDIS0013"+body[:1]+"\x01x"+body[1:]+"\x00\x01k\x01v\xff"), "x="+words)
	}
}

func TestRedisReadsFormerValues(t *testing.T) {
	redis := runServer(t, "redis", t.TempDir(), "--sanitize-dump-payload", "yes")
	for body := range formerValues() {
		if reply := redis.Ask("RESTORE", "x", "0", string(payloadOf(body)), "REPLACE"); reply.IsError() {
			t.Errorf("type %d: %s", body[0], reply.Text)
		}
	}
}

func TestSkippingRecordsOfModulesAndClusters(t *testing.T) {
	const module = "\x81\x00\x00\x00\x00\x00\x00\x04\x01"
	const fields = "\x02\x02\x01\x05\x03....\x04........\x05\xc0\x01\x00"
	for records, want := range map[string]string{
		"REDIS0009\xf7" + module + fields:                   "=auxiliary data of module type AAAAAAAAB",
		"REDIS0009\x07\x01x" + module + fields:              "x=module type AAAAAAAAB",
		"REDIS0013\xf3\x01meta" + fields + "\x00\x01x\x01v": "x=key with a module's metadata",
		"VALKEY080\xf3\x03job\x01\x05\x09":                  "=unfinished import of cluster slots",
	} {
		expectSkipped(t, withChecksum(records+"\x00\x01k\x01v\xff"), want)
	}
}

// The records of the search module, each before its fields, and all that it saves when it is not used.
const (
	indexes      = "\xf7\x81\x7e\xdf\xe2\x9d\xd7\xb1\xd0\x18\x02\x01"
	dictionaries = "\xf7\x81\xb1\xc7\x6d\xca\x97\xb4\xd0\x01\x02"
	emptySearch  = indexes + "\x02\x00\x00" + dictionaries + "\x01\x00" + dictionaries + "\x02\x02\x00\x00"
)

func TestModuleRecordsAreRefusedOnlyIfTheyHoldSomething(t *testing.T) {
	for records, want := range map[string][]string{
		emptySearch: nil,
		indexes + "\x02\x01\x05\x03idx\x02\x00\x00":   {"=auxiliary data of search index (ft_index0)"},
		dictionaries + "\x02\x02\x00\x05\x04word\x00": {"=auxiliary data of spelling dictionary (scdtype00)"},
		dictionaries + "\x02\x02\x07\x00":             {"=auxiliary data of spelling dictionary (scdtype00)"},
	} {
		expectSkipped(t, withChecksum("REDIS0009"+records+"\x00\x01k\x01v\xff"), want...)
	}
}
