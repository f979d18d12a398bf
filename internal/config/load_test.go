package config

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// inFolder changes to a new folder that holds files, given as names and contents.
func inFolder(t *testing.T, files ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(files, 2) {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file[0], []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func mustLoad(t *testing.T, args ...string) *Settings {
	t.Helper()
	settings, err := FromFlags(args)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func valueOf(t *testing.T, settings *Settings, name string) string {
	t.Helper()
	row, known := settings.Find(name)
	if !known {
		t.Fatalf("no setting %s", name)
	}
	return row.Get(settings)
}

func TestAFileGivesItsValues(t *testing.T) {
	for _, c := range []struct{ file, flags, name, want string }{
		{"\ufeffPORT 7000\r\n\r\n  # it's a comment\r\n", "", "port", "7000"},
		{"# old line ends\rport\t7000 \r", "", "port", "7000"},
		{"port 1\nport 2", "", "port", "2"},
		{"port 1", "--PORT 2", "port", "2"},
		{`requirepass "a b\x41\"#"`, "", "requirepass", `a bA"#`},
		{`requirepass 'It\'s'`, "", "requirepass", "It's"},
		{"auto-aof-rewrite-min-size 2GB", "", "auto-aof-rewrite-min-size", "2147483648"},
		{"save 1 2\nsave 3 4 5 6", "", "save", "1 2 3 4 5 6"},
		{"save 1 2\nsave \"\"\nsave 3 4", "", "save", "3 4"},
		{"save 1 2", "--save 3 4 --save 5 6", "save", "3 4 5 6"},
		{"save 1 2\ninclude d/*.conf\ninclude none/*", "", "save", "1 2 7 7 8 8"},
		{"dir d\ninclude a.conf", "", "save", "7 7"},
		{"dir /no/such/folder\nport 1", "--dir .", "port", "1"},
		{"loadmodule /m/libredis_cell.so\nloadmodule redisbloom.so INITIAL_SIZE 400", "", "bf-initial-size", "400"},
		{"loadmodule redisbloom.so CF_MAX_EXPANSIONS 7", "", "cf-max-expansions", "7"},
		{"cf-initial-size 2\ncf-bucket-size 1", "", "cf-initial-size", "2"},
		{"cf-initial-size 4\ncf-bucket-size 200", "--cf-initial-size 400", "cf-bucket-size", "200"},
		{"proto-max-bulk-len 512MB\nreplicaof NO ONE\ncluster-enabled No", "", "port", "6379"},
	} {
		inFolder(t, "r.conf", c.file, "d/a.conf", "save 7 7", "d/b.conf", "save 8 8")
		if got := valueOf(t, mustLoad(t, strings.Fields("r.conf "+c.flags)...), c.name); got != c.want {
			t.Errorf("%q %s: %s is %q, want %q", c.file, c.flags, c.name, got, c.want)
		}
	}
}

func TestABadLineIsNamedWithoutItsSecrets(t *testing.T) {
	for line, want := range map[string]string{
		"prot 1":                     `unknown setting "prot"`,
		"requirepass=hunter2":        `unknown setting "requirepass="`,
		`requirepass "hunter2`:       "unbalanced quotes",
		"requirepass hunter2 b":      "requirepass takes one value",
		"port":                       "port needs a value",
		`"" 1`:                       "a setting without a name",
		"p\x00o\x00":                 "UTF-16",
		"hz fast":                    "hz: argument couldn't be parsed into an integer",
		"daemonize maybe":            "'yes' or 'no'",
		"save 1":                     "Invalid save parameters",
		"dir missing":                "missing",
		"include missing":            "missing",
		"include r.conf":             "includes itself",
		"include bad.conf":           "bad.conf:1: port",
		"include many.conf":          "more than 256 files",
		"loadmodule gears.so":        `cannot load "gears.so"`,
		"loadmodule redisbloom.so x": "not an argument of RedisBloom",
		"replicaof primary":          "a host and a port",
		"replica-read-only no":       "would not honour",
		"proto-max-bulk-len 1mb":     "would not honour",
		"rename-command get":         "its new name",
	} {
		inFolder(t, "r.conf", "# first\r\n"+line, "bad.conf", "port x", "empty", "", "many.conf", strings.Repeat("include empty\n", 300))
		_, err := FromFlags([]string{"r.conf"})
		if err == nil || !strings.Contains(err.Error(), "r.conf:2: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", line, err, want)
		}
	}
}

func TestCuckooSettingsMustAgreeInTheEnd(t *testing.T) {
	inFolder(t)
	if _, err := FromFlags([]string{"--cf-initial-size 7", "--cf-bucket-size 4"}); err == nil || !strings.Contains(err.Error(), "at least twice") {
		t.Errorf("got %v", err)
	}
}

func TestFlagsInTheFormsThatRedisTakes(t *testing.T) {
	inFolder(t)
	s := mustLoad(t, "--maxmemory 1kb", "--save", "--requirepass", "--x", "--bind a", "b")
	if s.MaxMemory != 1024 || len(s.SaveRules) != 0 || s.RequirePass != "--x" || !slices.Equal(s.Bind, []string{"a", "b"}) {
		t.Errorf("got %+v", s)
	}
}

func TestABadFlagIsNamedWithoutItsSecrets(t *testing.T) {
	for _, flag := range []string{"--requirepass=hunter2", "-requirepass=hunter2", "--requirepas hunter2", `--requirepass "hunter2`} {
		if _, err := FromFlags([]string{flag}); err == nil || !strings.Contains(err.Error(), "-requirepas") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestWhatHasNoEffectIsListedOnce(t *testing.T) {
	inFolder(t, "r.conf", "hz 10\nport 1\nHZ 20\nloadmodule /m/libredis_cell.so")
	got := mustLoad(t, "r.conf", "--daemonize", "yes").Ignored
	if want := []string{"hz", "loadmodule libredis_cell.so", "daemonize"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// rewriteWith sets names to values, rewrites the file, and checks that it gives the same settings.
func rewriteWith(t *testing.T, store *Store, pairs ...string) string {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		row, _ := store.Load().Find(pair[0])
		if err := store.Update(func(s *Settings) error { return row.Set(s, pair[1]) }); err != nil {
			t.Fatal(err)
		}
	}
	if err := store.Rewrite(); err != nil {
		t.Fatal(err)
	}
	again := mustLoad(t, store.Load().File)
	for _, row := range store.Load().Known() {
		if got, want := row.Get(again), row.Get(store.Load()); got != want {
			t.Errorf("%s came back as %q, want %q", row.Name, got, want)
		}
	}
	content, _ := readFile(again.File)
	return content
}

func TestRewriteChangesOnlyWhatDiffers(t *testing.T) {
	inFolder(t, "r.conf", "# mine\r\nPORT  1\r\nsave 1 2\r\nhz 10\r\nsave 3 4\r\n\r\nrename-command keys \"\"\r\n")
	store := NewStore(mustLoad(t, "r.conf", "--databases", "2"))
	want := "# mine\r\nPORT  1\r\nsave 5 6\r\nhz 10\r\n\r\nrename-command keys \"\"\r\n" + rewriteMark + "\r\ndatabases 2\r\n"
	for range 2 {
		if got := rewriteWith(t, store, "save", "5 6"); got != want {
			t.Errorf("got %q", got)
		}
	}
}

func TestRewriteKeepsRenamesThatWereFlags(t *testing.T) {
	inFolder(t, "r.conf", "rename-command keys k\n")
	args := []string{"r.conf", "--rename-command", "FLUSHALL", "", "--rename-command", "config", "c g"}
	want := "rename-command keys k\n" + rewriteMark + "\nrename-command FLUSHALL \"\"\nrename-command config \"c g\"\n"
	for range 2 { // the second start has both the lines and the flags
		store := NewStore(mustLoad(t, args...))
		if got, renames := rewriteWith(t, store), store.Load().Renames; got != want || len(renames) != 3 {
			t.Errorf("got %q from %v", got, renames)
		}
	}
}

func TestRewriteOutweighsIncludesAndAliases(t *testing.T) {
	inFolder(t, "r.conf", "loglevel debug\nsave 1 1\nbusy-reply-threshold 1\ninclude more", "more", "loglevel warning\nsave 2 2\nlua-time-limit 2")
	store := NewStore(mustLoad(t, "r.conf"))
	rewriteWith(t, store, "loglevel", "notice", "save", "3 3", "busy-reply-threshold", "9", "client-output-buffer-limit", "pubsub 1 2 3")
	rewriteWith(t, store, "save", "")
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		const awkward = "a \t\r\n\x00\xff\"'\\#"
		password := make([]byte, random.IntN(8))
		for i := range password {
			password[i] = awkward[random.IntN(len(awkward))]
		}
		rewriteWith(t, store, "requirepass", string(password))
	}
}

func TestRewriteKeepsALinkAndPermissions(t *testing.T) {
	inFolder(t, "real", "port 1")
	if os.Chmod("real", 0o640) != nil || os.Symlink("real", "link") != nil {
		t.Skip("no links here")
	}
	rewriteWith(t, NewStore(mustLoad(t, "link", "--port", "2")))
	if info, err := os.Stat("real"); err != nil || info.Mode() != 0o640 || mustLoad(t, "real").Port != 2 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestRewriteFollowsTheUsers(t *testing.T) {
	inFolder(t, "r.conf", "user kept on \">a b\" ~k* +get\nuser gone on nopass\n")
	settings := mustLoad(t, "r.conf", "--user", "added", "on", "nopass")
	delete(settings.Users, "gone")
	rewriteWith(t, NewStore(settings))
	again := mustLoad(t, "r.conf")
	if len(again.Users) != 2 || again.User("added") == nil || !slices.Equal(again.User("kept").Words(), settings.User("kept").Words()) {
		t.Errorf("got %v", again.Users)
	}
}
