package compat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// The logs that Redis 6.2.6 wrote with lua-replicate-commands off, before and after a rewrite.
const oldLog, oldLogWithSnapshot = "redis-6.2-commands.aof", "redis-6.2-preamble.aof"

func oldLogContents() map[string]string {
	return map[string]string{
		"0 active":    `list until -1: ["c" "d"]`,
		"0 count":     `string until -1: ["5"]`,
		"0 jobs":      `list until -1: ["b"]`,
		"0 kept":      `string until -1: ["2"]`,
		"0 last":      `string until -1: ["word"]`,
		"0 lock":      `string until -1: ["2"]`,
		"0 price":     `string until -1: ["2.5"]`,
		"0 queue":     `zset until -1: ["b" "2"]`,
		"0 session:1": `string until 3798527048256: ["alice"]`,
		"0 session:2": `string until -1: ["bob"]`,
		"0 user":      `hash until -1: ["name" "ann" "score" "1.5" "visits" "1"]`,
		"1 other":     `string until -1: ["db"]`,
	}
}

func (p program) loadsOldLogsUnderAnyName(t *testing.T) {
	for _, fixture := range []string{oldLog, oldLogWithSnapshot} {
		parallel(t, fixture, func(t *testing.T) {
			const flags = "--appendonly yes --appendfilename limits.aof"
			f := p.newFolder(t)
			f.write("limits.aof", readFile(t, fixturesDir+fixture))
			originals := f.files()
			testkit.ExpectParts(t, f.check(true, "--appendfilename", "limits.aof"), "ok: 12 keys", "limits.aof")
			for _, when := range []string{"from Redis's log", "from our own"} {
				server := f.start(flags)
				server.holds(when, oldLogContents())
				server.stop()
			}
			f.keepsOriginals(originals)

			other := p.newFolder(t)
			other.write("limits.aof", originals["limits.aof"])
			other.startRedis(flags).holds("in Redis", oldLogContents())
		})
	}
}

// Redis before 6.2 logged an expiry apart from its SET, and before 2.6 in seconds.
func (p program) loadsTheExpiriesOfOlderLogs(t *testing.T) {
	f := p.newFolder(t)
	f.write("appendonly.aof", commandsOf("SELECT 0", "SET gone 1", "PEXPIREAT gone 1000", "INCR gone",
		"SET kept 1", "EXPIREAT kept 1", "INCR kept", "PERSIST kept", "SET late 1", "EXPIREAT late 4102444800",
		"SETEX relative 5000 1", "GETSET swapped 1", "MULTI", "EXEC"))
	server := f.start("")
	server.says("*3\r\n$-1\r\n$1\r\n2\r\n$1\r\n1", "MGET", "gone", "kept", "swapped")
	server.says(":4102444800\r", "EXPIRETIME", "late")
	if left := server.Must("TTL", "relative").Int; left < 4000 || left > 5000 {
		t.Errorf("%d seconds are left", left)
	}
}

func commandsOf(lines ...string) string {
	var log []byte
	for _, line := range lines {
		log = testkit.AppendCommand(log, strings.Fields(line)...)
	}
	return string(log)
}

func (p program) tellsOfDataThatItDoesNotLoad(t *testing.T) {
	log, snapshot := commandsOf("SELECT 0", "SET limit:a 1"), readFile(t, fixturesDir+"version-4.rdb")
	for advice, files := range map[string]map[string]string{
		"--appendfilename 6380.aof":    {"6380.aof": log},
		"--appendfilename stamped":     {"stamped": "#TS:1700000000\r\n" + log},
		"--appendfilename preface.aof": {"preface.aof": snapshot + log},
		"--dbfilename 6380.rdb":        {"6380.rdb": snapshot},
		"--dbfilename data":            {"data": snapshot},
		"--appenddirname logs --appendfilename my.aof": {
			"logs/my.aof.manifest": "file my.aof.1.incr.aof seq 1 type i\n", "logs/my.aof.1.incr.aof": log,
		},
	} {
		parallel(t, advice, func(t *testing.T) {
			f := p.newFolder(t)
			f.write("notes.aof", "REDIS is what we ran before\n")
			f.write("program/app.manifest", "<?xml version='1.0'?>")
			for name, data := range files {
				f.write(name, data)
			}
			testkit.ExpectParts(t, f.check(false), advice)
			for range 2 {
				empty := f.start("--appendonly yes")
				empty.says(":0", "DBSIZE")
				empty.stop()
				testkit.ExpectParts(t, empty.Output(), "WARN", advice)
				if warnings := strings.Count(empty.Output(), "looks like"); warnings != 1 {
					t.Errorf("%d warnings in\n%s", warnings, empty.Output())
				}
			}
			server := f.start("--appendonly yes " + advice)
			server.says("$1\r\n1", "GET", "limit:a")
			server.stop()
			if strings.Contains(server.Output(), "looks like") {
				t.Errorf("it warns of what it has loaded:\n%s", server.Output())
			}
		})
	}
}

func (p program) loadsRedisLogFromAnotherFolder(t *testing.T) {
	const flags = "--appendonly yes --appenddirname logs --appendfilename "
	f := p.newFolder(t)
	for _, name := range []string{"first", "second"} {
		redis := f.startRedis(flags + name)
		redis.Must("SET", "owner", name)
		redis.stop()
	}
	f.refusesToStart("--appenddirname logs", "first", "second", "--appendfilename")
	server := f.start(flags + "second")
	server.says("$6\r\nsecond", "GET", "owner")
	server.stop()
	testkit.ExpectParts(t, server.Output(), "--appenddirname logs --appendfilename first")
	f.refusesToStart(flags+"first", "never seen")
}

func (p program) loadsUnusualSnapshots(t *testing.T) {
	for _, fixture := range []string{"search-aux", "version-4"} {
		parallel(t, fixture, func(t *testing.T) {
			want := map[string]string{"0 limit:a": `string until -1: ["1"]`}
			f := p.newFolder(t)
			f.place(fixture)
			f.check(true)
			f.start("--appendonly yes").holds("from the file", want)
			p.replicaOfSnapshot(t, "", f.files()["dump.rdb"]).holdsSoon(want)
		})
	}
}

func (p program) replicaOfSnapshot(t *testing.T, flags, snapshot string) running {
	transfers := make(chan string, 1)
	transfers <- fmt.Sprintf("$%d\r\n%s", len(snapshot), snapshot)
	replica := p.start(t, flags)
	replica.pointAt(mockPrimary(t, transfers))
	return replica
}

func (r running) holdsSoon(want map[string]string) {
	r.t.Helper()
	r.until("it has keys", func() bool { return r.Ask("DBSIZE").Int > 0 })
	r.holds("from a primary", want)
}

func (p program) triesANewerVersionOnlyWhenTold(t *testing.T) {
	const relaxed, noChecksum = "--rdb-version-check relaxed", "\x00\x00\x00\x00\x00\x00\x00\x00"
	const newer, withANewType = "REDIS0015\x00\x01k\x01v\xff" + noChecksum, "REDIS0015\x63\x01k\x01v\xff" + noChecksum
	want := map[string]string{"0 k": `string until -1: ["v"]`}
	f := p.newFolder(t)
	f.write("dump.rdb", withANewType)
	f.refusesToStart(relaxed, "version 15", "newer", "unknown type 99")
	testkit.ExpectParts(t, f.check(false, "--repair", "--rdb-version-check", "relaxed"), "newer")

	f.write("dump.rdb", newer)
	f.refusesToStart("", "version 15", "newer", relaxed)
	server := f.start("--appendonly yes " + relaxed)
	server.holds("when told", want)
	server.stop()
	f.start("--appendonly yes").holds("from its own log", want)

	strict := p.replicaOfSnapshot(t, "", newer)
	strict.await("master_link_stopped:1")
	testkit.ExpectParts(t, strict.field("master_link_error"), "version 15", relaxed)
	p.replicaOfSnapshot(t, relaxed, newer).holdsSoon(want)
}
