package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// startFrom returns a connection to a server that has read the file, and its log so far.
func startFrom(t *testing.T, file string, flags ...string) (testkit.Conn, string) {
	t.Helper()
	log := filepath.Join(t.TempDir(), "log")
	process := testkit.Run(t, testkit.Program{Path: os.Args[0], File: file, Flags: append(flags, "--logfile", log)})
	return testkit.Connect(t, process.Addr), contentOf(t, log)
}

func TestValkeysSettingsAndRulesStartIt(t *testing.T) {
	conn, log := startFrom(t, "testdata/valkey.conf")
	if got := strings.Join(conn.Must("CONFIG", "GET", "slowlog-[lm]*").Texts(), " "); got != "slowlog-log-slower-than 5000 slowlog-max-len 64" {
		t.Errorf("got %s", got)
	}
	conn.Must("SELECT", "15")
	testkit.ExpectParts(t, log, "settings=dual-channel-replication-enabled\n")
}

func TestABundledModuleIsAWarning(t *testing.T) {
	conn, log := startFrom(t, "testdata/bundled-modules.conf")
	conn.Must("BF.ADD", "filter", "item")
	testkit.ExpectParts(t, log, "level=WARN", "loadmodule rejson.so (its commands and keys are not served)")
}

func TestAKeyThatCannotBeLoadedIsNotNamedIfUserDataIsHidden(t *testing.T) {
	dir := t.TempDir()
	saver, _ := startFrom(t, "", "--dir", dir)
	saver.Must("SELECT", "15")
	saver.Must("SET", "ann@example.com", "1")
	saver.Must("SAVE")
	snapshot := contentOf(t, filepath.Join(dir, "dump.rdb"))
	for hide, want := range map[string]string{"no": `key "ann@example.com" is in database 15`, "yes": "key *redacted* is in database 15"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "dump.rdb"), []byte(snapshot), 0o600); err != nil {
			t.Fatal(err)
		}
		_, stderr, _ := runToEnd(t, "--dir", dir, "--port", "0", "--unixsocket", "s", "--logfile", "log", "--databases", "1", "--hide-user-data-from-log", hide)
		testkit.ExpectParts(t, stderr, want)
		if log := contentOf(t, filepath.Join(dir, "log")); !strings.Contains(log, "database 15") || strings.Contains(log, "ann@") != (hide == "no") {
			t.Errorf("%s: logged %s", hide, log)
		}
	}
}
