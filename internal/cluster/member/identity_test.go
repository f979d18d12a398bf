package member

import (
	"os"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/config"
)

func TestTheAddressThatANodeAnnouncesByItself(t *testing.T) {
	for bind, want := range map[string]string{
		"127.0.0.1 -::1":      "127.0.0.1",
		"127.0.0.1 192.0.2.7": "192.0.2.7",
		"localhost cell.test": "cell.test",
		"2001:db8::7":         "2001:db8::7",
		"* -::*":              "127.0.0.1", // the way to etcd
		"0.0.0.0":             "127.0.0.1",
	} {
		settings := &config.Settings{Bind: strings.Fields(bind)}
		settings.EtcdURLs = []string{"http://127.0.0.1:1"}
		if got, err := findOwnIP(t.Context(), settings); got != want || err != nil {
			t.Errorf("bind %s: got %q and %v, want %q", bind, got, err, want)
		}
	}
}

// testdata/version1 stands for the folders that nodes have, so it may not change.
func TestAStoredIDIsKept(t *testing.T) {
	settings := &config.Settings{Dir: t.TempDir()}
	if err := os.CopyFS(settings.Dir, os.DirFS("testdata/version1")); err != nil {
		t.Fatal(err)
	}
	if !HasID(settings) {
		t.Error("the folder is not taken for a node's")
	}
	if id, err := LoadID(settings); id != "3f9c1b7e5a2d48c6901e7b3a5d8f2c4e6a0b9d17" || err != nil {
		t.Errorf("got %q and %v", id, err)
	}
}
