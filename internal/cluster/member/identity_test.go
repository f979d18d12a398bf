package member

import (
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
