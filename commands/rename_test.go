package commands

import (
	"strings"
	"testing"
)

func TestRenamedCommands(t *testing.T) {
	long := strings.Repeat("Ab", 20)
	c := newLoneClient(t, "--rename-command", "SET", long, "--rename-command", "config", "", "--rename-command", "SLAVEOF", "")
	if c.engine.setupErr != nil {
		t.Fatal(c.engine.setupErr)
	}
	c.expect(strings.ToUpper(long)+" k v\nGET k", "+OK $1 v")
	c.expect(`EVAL "return redis.call('`+long+`', 'k', 'w')" 0`, "+OK")
	for _, request := range []string{"SET k v", "CONFIG GET port", "CONFIG nosuch", `EVAL "return redis.call('set', 'k', 'v')" 0`} {
		if got := strings.ToLower(c.do(request)); !strings.Contains(got, "unknown command") && !strings.Contains(got, "unknown redis command") {
			t.Errorf("%s: got %q", request, got)
		}
	}
}

func TestRewriteNeedsAFile(t *testing.T) {
	newLoneClient(t).expect("CONFIG REWRITE", "-ERR The server is running without a config file")
}
