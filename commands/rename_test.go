package commands

import (
	"strings"
	"testing"
)

func TestRenamedCommands(t *testing.T) {
	long := strings.Repeat("Ab", 20)
	c := newLoneClient(t, "--rename-command", "SET", long, "--rename-command", "config", "", "--rename-command", "SLAVEOF", "")
	startTestEngine(t, c.engine)
	c.expect(strings.ToUpper(long)+" k v\nGET k", "+OK $1 v")
	c.expect(`EVAL "return redis.call('`+long+`', 'k', 'w')" 0`, "+OK")
	// As in Redis, the list leaves out what was removed, and does not give a new name away.
	c.expect("COMMAND LIST FILTERBY PATTERN config*\nCOMMAND LIST FILTERBY PATTERN set\nCOMMAND LIST FILTERBY PATTERN abab*", "*0 *1 $3 set *0")
	for _, request := range []string{"SET k v", "CONFIG GET port", "CONFIG nosuch", `EVAL "return redis.call('set', 'k', 'v')" 0`} {
		if got := strings.ToLower(c.do(request)); !strings.Contains(got, "unknown command") && !strings.Contains(got, "unknown redis command") {
			t.Errorf("%s: got %q", request, got)
		}
	}
}

func TestRewriteNeedsAFile(t *testing.T) {
	newLoneClient(t).expect("CONFIG REWRITE", "-ERR The server is running without a config file")
}
