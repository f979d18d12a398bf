package layout

import (
	"os"
	"strings"
	"testing"
)

// fixture never changes: every later release must read it.
func fixture(t testing.TB) string {
	content, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(content))
}

func TestFormat1IsReadWhole(t *testing.T) {
	l, err := Decode([]byte(fixture(t)))
	if err != nil {
		t.Fatal(err)
	}
	if again, err := l.Encode(); err != nil || string(again) != fixture(t) {
		t.Errorf("it is written again as %s, %v", again, err)
	}
	if owner := l.Owner(16383); owner.ID != "s1" || !owner.HasSynced(Process{"n2", "r2"}) || l.Node("n3").Name() != "[2001:db8::3]:6379" {
		t.Errorf("it reads as %+v", l)
	}
}

func TestADamagedLayoutIsRefused(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"format":1`, `"format":2`, "later cellserver"},
		{`"format":1,`, ``, "no format"},
		{`"version":41`, `"version":"41"`, "damaged"},
		{`"ip":"10.0.0.2"`, `"ip":"10.0.0.2\nforged"`, "malformed id or address"},
		{`"id":"n4"`, `"id":"n3"`, "there twice"},
		{`"replicas":["n2"]`, `"replicas":["n2","n9"]`, "unknown"},
		{`"replicas":["n2"]`, `"replicas":["n2","n3"]`, "placed twice"},
		{`"replicas":["n2"]`, `"replicas":["n4"]`, "synced, but no replica"},
		{`"to":"n2"`, `"to":"n3"`, "to take over"},
		{`"8192-16382"`, `"8191-16382"`, "a slot of another"},
		{`"8192-16382"`, `"8192-99999"`, "not a range"},
		{`"from":"s1"`, `"from":"s9"`, "the move"},
		{`"slots":"16383"`, `"slots":"9000"`, "the move"},
	} {
		if _, err := Decode([]byte(strings.Replace(fixture(t), c.old, c.replacement, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %s", c.replacement, err, c.want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(fixture(f))
	f.Fuzz(func(t *testing.T, text string) {
		l, err := Decode([]byte(text))
		if err != nil {
			return
		}
		if rows := (&State{Layout: l}).Roster(); len(rows) != len(l.Nodes) {
			t.Errorf("%d nodes have %d rows", len(l.Nodes), len(rows))
		}
	})
}
