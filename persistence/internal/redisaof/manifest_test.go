package redisaof

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cellserver/cellserver/internal/vfs"
)

// find runs Find on the given files, and returns paths relative to their folder.
func find(t *testing.T, contents map[string]string) ([]string, error) {
	t.Helper()
	return findNamed(t, contents, UsualNames())
}

func findNamed(t *testing.T, contents map[string]string, names Names) ([]string, error) {
	t.Helper()
	dir, files := t.TempDir(), fstest.MapFS{}
	for name, text := range contents {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	paths, err := Find(vfs.Disk{}, dir, names)
	for i, path := range paths {
		paths[i] = filepath.ToSlash(strings.TrimPrefix(path, dir))
	}
	return paths, err
}

func TestFindGivesTheFilesInOrder(t *testing.T) {
	const edited = "\uFEFF# a comment\r\n\r\n" +
		"file gone seq 1 type h\r\n" +
		"file \"my log.2\" seq 2 type i startoffset 5\r\n" +
		"TYPE B SEQ 7 FILE base\r\n" +
		"file \"\\x41\" seq 3 type i"
	for _, c := range []struct {
		files map[string]string
		want  []string
	}{
		{map[string]string{"dump.rdb": ""}, nil},
		{map[string]string{"appendonly.aof": ""}, []string{"/appendonly.aof"}},
		{map[string]string{
			"appendonly.aof":                     "",
			"appendonlydir/my log.manifest":      edited,
			"appendonlydir/temp-my log.manifest": "unfinished",
			"appendonlydir/._my log.manifest":    "attributes",
			"appendonlydir/my log.2":             "",
			"appendonlydir/base":                 "",
			"appendonlydir/A":                    "",
		}, []string{"/appendonlydir/base", "/appendonlydir/my log.2", "/appendonlydir/A"}},
	} {
		if got, err := find(t, c.files); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("got %q, %v, want %q", got, err, c.want)
		}
	}
}

func TestFindRefusesABadManifest(t *testing.T) {
	for manifest, want := range map[string]string{
		"# nothing":                                "lists no file",
		"file \"a seq 1 type b":                    "line 1: is not made of",
		"\nfile a seq 1 type":                      "line 2: is not made of",
		"file a seq one type b":                    "a number as seq",
		"file a seq 1 type x":                      "unknown type",
		"file a seq 1 type b\nfile b seq 2 type b": "second base",
		"file a seq 1 type i\nfile a seq 2 type i": "again",
		"file a seq 2 type i\nfile b seq 1 type i": "seq 1 after 2",
		"file missing seq 1 type i":                `"missing", which is not in that folder`,
		"file ../outside seq 1 type i":             "not in that folder",
		"file .. seq 1 type i":                     "not in that folder",
		strings.Repeat("#", maxManifestSize+1):     "larger than",
	} {
		_, err := find(t, map[string]string{"appendonlydir/x.manifest": manifest, "appendonlydir/a": "", "appendonlydir/b": "", "outside": ""})
		if err == nil || !strings.Contains(err.Error(), "x.manifest: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: got %v, want %q", manifest, err, want)
		}
	}
}

func TestFindNeedsExactlyOneManifest(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"no manifest":  {"appendonlydir/appendonly.aof.1.incr.aof": ""},
		"only the one": {"appendonlydir/a.manifest": "", "appendonlydir/b.manifest": ""},
	} {
		if _, err := find(t, files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFindGoesByTheNamesGiven(t *testing.T) {
	// Each is loaded only if those before it are not there, and the last four never, as they may be another server's.
	const loadable = 2
	places := []struct{ log, manifest string }{
		{"logs/1", "logs/my.aof.manifest"},
		{"my.aof", ""},
		{"logs/2", "logs/other.aof.manifest"},
		{"appendonlydir/3", "appendonlydir/my.aof.manifest"},
		{"appendonlydir/4", "appendonlydir/appendonly.aof.manifest"},
		{"appendonly.aof", ""},
	}
	for i, first := range places {
		files := map[string]string{}
		for _, place := range places[i:] {
			files[place.log] = ""
			if place.manifest != "" {
				files[place.manifest] = "file " + filepath.Base(place.log) + " seq 1 type i"
			}
		}
		got, err := findNamed(t, files, Names{Folder: "logs", File: "my.aof"})
		var want []string
		if i < loadable {
			want = []string{"/" + first.log}
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
}
