package commands

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestASlowCommandReachesSlowlogAndLatency(t *testing.T) {
	c := newLoneClient(t, "--latency-monitor-threshold", "100")
	c.engine.inner().Table().Add(&command{Name: "slow", Arity: -2, Run: func(c *call) error {
		millis, _ := parseInt(c.Args[1])
		_ = c.Engine.Host().Clock.Advance(time.Duration(millis) * time.Millisecond)
		return c.OK()
	}}, "server")
	c.do("SLOW 9\nSLOW 300\nSLOW 200 " + strings.Repeat("x", 130) + strings.Repeat(" y", 40))
	c.expect("SLOWLOG LEN", ":2")
	entry := c.ask("SLOWLOG", "GET", "1").Items[0].Items
	args := entry[3].Texts()
	if entry[2].Int != 200_000 || len(args) != 32 || !strings.HasSuffix(args[2], "x... (2 more bytes)") || args[31] != "... (12 more arguments)" {
		t.Errorf("%d µs for %q", entry[2].Int, args)
	}
	c.expect("LATENCY LATEST\nLATENCY RESET\nLATENCY LATEST",
		fmt.Sprintf("*1 *4 $7 command :%d :200 :300 :1 *0", c.engine.inner().Host().Clock.Now()/1e9))
}

func TestMonitorFollowsTransactionsAndScripts(t *testing.T) {
	c := newLoneClient(t)
	watcher := newTestClient(t, c.engine)
	watcher.do("MONITOR")
	c.do("SELECT 2\nMULTI\nEVAL \"redis.call('get','k')\" 0\nEXEC")
	got := regexp.MustCompile(`\+[0-9.]+ |\r`).ReplaceAllString(watcher.do(""), "")
	want := `[2 127.0.0.1:1] "MULTI"
[2 127.0.0.1:1] "EVAL" "redis.call('get','k')" "0"
[2 lua] "get" "k"
[2 127.0.0.1:1] "EXEC"
`
	if !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestAMonitorThatDoesNotReadIsHeldToItsLimit(t *testing.T) {
	for limits, wantClosed := range map[string]bool{
		"normal 10kb 0 0": true, "pubsub 10kb 0 0": true, "normal 1mb 0 0 pubsub 10kb 0 0": false,
	} {
		c := newLoneClient(t, "--client-output-buffer-limit", limits)
		watcher := newTestClient(t, c.engine)
		watcher.do("MONITOR")
		for range 100 {
			c.do("EXISTS " + strings.Repeat("k", 1000))
		}
		if watcher.aborted != wantClosed {
			t.Errorf("%s: closed is %v, with %d bytes unsent", limits, watcher.aborted, watcher.Unsent())
		}
	}
}

func TestAFormerMonitorIsANormalClient(t *testing.T) {
	c := newLoneClient(t, "--client-output-buffer-limit", "pubsub 10kb 0 0")
	c.do("MONITOR\nRESET")
	c.ask("ECHO", strings.Repeat("x", 20<<10))
	if c.aborted {
		t.Error("it is still held to a monitor's limit")
	}
}
