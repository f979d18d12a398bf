package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEachNameHasOneRowThatTakesItsDefault(t *testing.T) {
	settings, seen := mustLoad(t), map[string]bool{}
	for _, row := range settings.Known() {
		for _, name := range row.Names() {
			if seen[name] {
				t.Errorf("%s has two rows", name)
			}
			seen[name] = true
		}
	}
	for _, row := range Foreign() {
		if err := row.Set(settings, row.Default); err != nil || row.Get(settings) != row.Default {
			t.Errorf("%s: got %q, %v", row.Name, row.Get(settings), err)
		}
	}
}

func TestWhatWouldChangeBehaviourIsRefused(t *testing.T) {
	for line, want := range map[string]string{
		"import-mode yes":                 "would not honour",
		"rdma-port 6379":                  "would not honour",
		"unixsocketgroup wheel":           "would not honour",
		"hash-seed abc":                   "would not honour",
		"lua-enable-insecure-api yes":     "would not honour",
		"shutdown-on-sigterm now force":   "would not honour",
		"shutdown-on-sigterm failover":    "must be one of",
		"tls-auth-clients-user URI":       "must be one of",
		"user u on alldbs DB=0,1 +@all":   "rule 3: Restricting a user to some databases",
		"user u on resetdbs +@all":        "rule 2: Restricting a user to some databases",
		"loadmodule /rejson/libgraph.so":  `cannot load "libgraph.so"`,
		"search.reader-threads 4":         "unknown setting",
		"search-timeout=hunter2 whatever": `unknown setting "search-timeout="`,
	} {
		inFolder(t, "r.conf", line)
		if _, err := FromFlags([]string{"r.conf"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestBundledModulesAndTheirSettingsAreNamed(t *testing.T) {
	inFolder(t, "r.conf", "loadmodule /m/redisearch.so MAXEXPANSIONS 9\nloadmodule redistimeseries.so\nsearch-workers 4\nts-new-thing a\nTS-NEW-THING b")
	settings := mustLoad(t, "r.conf")
	const unserved = " (its commands and keys are not served)"
	want := []string{"loadmodule redisearch.so" + unserved, "loadmodule redistimeseries.so" + unserved, "search-workers", "ts-new-thing"}
	if !slices.Equal(settings.Ignored, want) || valueOf(t, settings, "ts-new-thing") != "b" {
		t.Errorf("got %q and %v", settings.Ignored, settings.kept)
	}
}

func TestUnknownSettingsOfModulesAreBounded(t *testing.T) {
	var flags []string
	for i := range maxLearnedRows + 1 {
		flags = append(flags, fmt.Sprint("--search-", i), "1")
	}
	if _, err := FromFlags(flags); err == nil || !strings.Contains(err.Error(), "--search-256: more than 256") {
		t.Errorf("got %v", err)
	}
}

func TestAValueThatCouldHaveNoEffectDoesNotStopTheStart(t *testing.T) {
	settings := mustLoad(t, "--io-threads", "200", "--locale-collate", "de_DE.UTF-8")
	want := []string{"io-threads (not kept: argument must be between 1 and 128 inclusive)", "locale-collate (not kept: Invalid locale name)"}
	if !slices.Equal(settings.Ignored, want) || valueOf(t, settings, "io-threads") != "1" {
		t.Errorf("got %q and %v", settings.Ignored, settings.kept)
	}
}

func TestRewriteKeepsForeignSettings(t *testing.T) {
	inFolder(t, "r.conf", "hz 10\nhash-max-ziplist-value 1kb\nslave-lazy-flush no\nio-threads 200\nprimaryuser u\n")
	store := NewStore(mustLoad(t, "r.conf", "--search-new", "a b"))
	got := rewriteWith(t, store, "hz", "20", "replica-lazy-flush", "yes", "array-sparse-kmin", "1", "array-sparse-kmax", "2")
	want := "hz 20\nhash-max-ziplist-value 1kb\nreplica-lazy-flush yes\nio-threads 200\nprimaryuser u\n" + rewriteMark +
		"\narray-sparse-kmin 1\nsearch-new \"a b\"\narray-sparse-kmax 2\n"
	if got != want {
		t.Errorf("got %q", got)
	}
}

func TestTheLogHidesUserDataWhileTold(t *testing.T) {
	var out strings.Builder
	store := NewStore(mustLoad(t))
	log := store.NewLog(&out)
	for _, c := range []struct {
		hide bool
		want string
	}{
		{true, `what="key *redacted* in database 1" error="the command [\"XADD\" *redacted*]" message="\"mine\"" count=3`},
		{false, `what="key \"a\\\"b\" in database 1" error="the command [\"XADD\" \"k\"]" message="\"mine\"" count=3`},
	} {
		out.Reset()
		_ = store.Update(func(s *Settings) error { s.HideUserData = c.hide; return nil })
		log.Warn("skipping", "what", `key "a\"b" in database 1`, "error", errors.New(`the command ["XADD" "k"]`), "message", `"mine"`, "count", 3)
		if !strings.HasSuffix(out.String(), " level=WARN msg=skipping "+c.want+"\n") {
			t.Errorf("got %s", &out)
		}
	}
}
