package compat_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// build makes the real program, for all the parts of a test.
func build(t *testing.T) program { return program(testkit.Build(t, "../cmd/cellserver")) }

func TestPersistence(t *testing.T) {
	binary := build(t)
	for name, test := range map[string]func(*testing.T){
		"Fixtures":        binary.loadsTheFixtures,
		"Unsupported":     binary.skipsOnlyWhenTold,
		"OldLogs":         binary.loadsOldLogsUnderAnyName,
		"OlderLogs":       binary.loadsTheExpiriesOfOlderLogs,
		"OtherLogFolder":  binary.loadsRedisLogFromAnotherFolder,
		"UnreadData":      binary.tellsOfDataThatItDoesNotLoad,
		"OldSnapshots":    binary.loadsUnusualSnapshots,
		"NewerSnapshot":   binary.triesANewerVersionOnlyWhenTold,
		"MovingIn":        binary.loadsWhatRedisWrote,
		"MovingBack":      binary.writesWhatOthersLoad,
		"RandomSequences": binary.keepsRandomContents,
		"Libraries":       binary.keepsLibraries,
		"UnfitLibrary":    binary.refusesALibraryThatItCannotLoad,
		"Kill":            binary.survivesKills,
		"SecondServer":    binary.refusesASecondServer,
		"DamagedLog":      binary.repairsADamagedLog,
		"DamagedSnapshot": binary.refusesADamagedSnapshot,
		"DamagedRedisLog": binary.refusesADamagedRedisLog,
		"TornLog":         binary.trimsATornLog,
		"TornRedisLog":    binary.loadsATornRedisLog,
		"Limiters":        binary.keepsLimiters,
		"Subjects":        binary.keepsSubjects,
		"SeenKeysBack":    binary.goesBackWithoutSeenKeys,
		"Shutdown":        binary.savesAtShutdown,
		"SaveRules":       binary.savesByRule,
		"LogOnAndOff":     binary.turnsTheLogOnAndOff,
	} {
		parallel(t, name, test)
	}
}

func parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

// program is the path of the cellserver binary.
type program string

// folder is a data folder, on which servers run one after another.
type folder struct {
	t      *testing.T
	binary string
	dir    string
}

func (p program) newFolder(t *testing.T) folder { return folder{t, string(p), t.TempDir()} }

// running is a server with one connection.
type running struct {
	*testkit.Process
	testkit.Conn
	t *testing.T
}

func connectTo(t *testing.T, process *testkit.Process) running {
	t.Helper()
	return running{process, testkit.Connect(t, process.Addr), t}
}

// withFlags splits flags at spaces. As always in testkit, the log and the save rules are off by default.
func (f folder) withFlags(flags string) []string {
	return append([]string{"--dir", f.dir}, strings.Fields(flags)...)
}

func (f folder) start(flags string) running {
	f.t.Helper()
	return connectTo(f.t, testkit.Run(f.t, testkit.Program{Path: f.binary, Flags: f.withFlags(flags)}))
}

func (f folder) startRedis(flags string) running {
	f.t.Helper()
	return connectTo(f.t, testkit.RunRedis(f.t, f.withFlags(flags)...))
}

// refusesToStart checks that the server fails with these words and changes no file. It returns the output.
func (f folder) refusesToStart(flags string, words ...string) string {
	f.t.Helper()
	before := f.files()
	process, err := testkit.Start(testkit.Program{Path: f.binary, Flags: f.withFlags(flags)})
	if err == nil {
		process.Kill()
		f.t.Fatalf("it started:\n%s", process.Output())
	}
	testkit.ExpectParts(f.t, err.Error(), append(words, "exit status 1")...)
	sameEntries(f.t, "the files after a refusal", f.files(), before)
	return err.Error()
}

// check runs "cellserver check" and returns its output.
func (f folder) check(wantSuccess bool, flags ...string) string {
	f.t.Helper()
	output, err := exec.CommandContext(f.t.Context(), f.binary, append([]string{"check", f.dir}, flags...)...).CombinedOutput()
	if (err == nil) != wantSuccess {
		f.t.Fatalf("check %q: %v\n%s", flags, err, output)
	}
	return string(output)
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

// files returns the contents of every file, by its path in the folder.
func (f folder) files() map[string]string {
	f.t.Helper()
	return readTree(f.t, f.dir)
}

func readTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = readFile(t, filepath.Join(dir, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (f folder) write(name, data string) {
	f.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(f.path(name)), 0o755), os.WriteFile(f.path(name), []byte(data), 0o644)); err != nil {
		f.t.Fatal(err)
	}
}

// snapshotAlone returns a new folder with a copy of the snapshot, if there is one.
func (f folder) snapshotAlone() folder {
	f.t.Helper()
	other := program(f.binary).newFolder(f.t)
	if data, ok := f.files()["dump.rdb"]; ok {
		other.write("dump.rdb", data)
	}
	return other
}

// stop sends SIGTERM, and wants a clean exit.
func (r running) stop() {
	r.t.Helper()
	if err := r.Stop(); err != nil {
		r.t.Fatalf("%v\n%s", err, r.Output())
	}
}

// await polls INFO until each field has the value after its colon.
func (r running) await(fields ...string) {
	r.t.Helper()
	var info string
	isMissing := func(field string) bool { return !strings.Contains(info, "\n"+field+"\r") }
	arrived := testkit.Poll(testkit.DefaultTimeout, 2*time.Millisecond, func() bool {
		info = r.Must("INFO").Text
		return !slices.ContainsFunc(fields, isMissing)
	})
	if !arrived {
		r.t.Fatalf("waited for %q in\n%s\n%s", fields, info, r.Output())
	}
}

func (r running) awaitBackgroundWork() {
	r.t.Helper()
	r.await("rdb_bgsave_in_progress:0", "aof_rewrite_in_progress:0", "aof_rewrite_scheduled:0",
		"rdb_last_bgsave_status:ok", "aof_last_bgrewrite_status:ok")
}

// contents describes the type, expiry and value of every key, by database and name, and every library.
func (r running) contents() map[string]string {
	r.t.Helper()
	contents := map[string]string{}
	for db := databases - 1; db >= 0; db-- {
		r.Must("SELECT", strconv.Itoa(db))
		for _, key := range r.Must("KEYS", "*").Texts() {
			kind := r.Must("TYPE", key).Text
			contents[fmt.Sprint(db, " ", key)] = fmt.Sprintf("%s until %d: %q", kind, r.Must("PEXPIRETIME", key).Int, r.value(kind, key))
		}
	}
	for i, library := range describeLibraries(r.Must("FUNCTION", "LIST", "WITHCODE")) {
		contents[fmt.Sprint("library ", i)] = library
	}
	return contents
}

func (r running) value(kind, key string) (parts []string) {
	r.t.Helper()
	switch kind {
	case "string":
		return []string{r.Must("GET", key).Text}
	case "list":
		return r.Must("LRANGE", key, "0", "-1").Texts()
	case "zset":
		parts = r.Must("ZRANGE", key, "0", "-1", "WITHSCORES").Texts()
		for i := 1; i < len(parts); i += 2 {
			if parts[i] == "-0" {
				parts[i] = "0" // as in Redis, a set that is loaded into its compact form loses the sign
			}
		}
		return parts
	case "MBbloomCF": // CF.SCANDUMP shows nothing of an empty one
		return []string{r.Must("DUMP", key).Text}
	case "set":
		return slices.Sorted(slices.Values(r.Must("SMEMBERS", key).Texts()))
	case "hash":
		fields := r.Must("HGETALL", key).Map()
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			parts = append(parts, name, fields[name].Text)
		}
		return parts
	}
	for iterator := "0"; ; {
		chunk := r.Must("BF.SCANDUMP", key, iterator).Texts()
		iterator, parts = chunk[0], append(parts, chunk[1])
		if iterator == "0" {
			return parts
		}
	}
}

// holds checks the contents, which must not be empty.
func (r running) holds(when string, want map[string]string) {
	r.t.Helper()
	if len(want) == 0 {
		r.t.Fatalf("%s: nothing to compare", when)
	}
	sameEntries(r.t, when, r.contents(), want)
}

func sameEntries(t *testing.T, what string, got, want map[string]string) {
	t.Helper()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if got[name] != want[name] {
			t.Fatalf("%s: %.100q\n  is   %.500q\n  want %.500q", what, name, got[name], want[name])
		}
	}
}
