package commands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestAReplyStopsGrowingAtTheOutputLimit(t *testing.T) {
	e := newTestEngine(t, "--client-output-buffer-limit", "normal 1mb 0 0")
	owner, text := newTestClient(t, e), strings.Repeat("x", 50_000)
	owner.do("SETRANGE long 10000000 x\nSET short " + text + "\nBF.RESERVE filter 0.001 5000000\nEVAL 'return 1' 0")
	for i := range 200 {
		element := fmt.Sprint(text, i)
		owner.do(fmt.Sprintf("RPUSH list %s\nSADD set %[1]s\nHSET hash %d %[1]s\nZADD zset 1 %[1]s\nSET %[1]s v", element, i))
	}
	expectStopped := func(request string, mostAllocated int64) {
		c := newTestClient(t, e)
		var replies string
		allocated := testkit.AllocatedBy(func() { replies = c.do(request + "\nSET after 1") })
		if !c.aborted || replies != "" || allocated > mostAllocated {
			t.Errorf("%.30q: aborted is %v, with %d bytes sent and %d allocated", request, c.aborted, len(replies), allocated)
		}
	}
	for _, request := range []string{
		"GET long", "GETRANGE long 0 -1", "MGET" + strings.Repeat(" short", 200), "HMGET hash" + strings.Repeat(" 1", 200),
		"LRANGE list 0 -1", "SMEMBERS set", "HGETALL hash", "ZRANGE zset 0 -1 WITHSCORES", "KEYS *", "SCAN 0 COUNT 1000",
		"HSCAN hash 0 COUNT 1000", "DUMP long", "DUMP list", "DUMP set", "DUMP hash", "DUMP zset", "DUMP filter",
		"MULTI\n" + strings.Repeat("GET short\n", 200) + "EXEC",
		`EVAL "local all, one = {}, redis.call('GET', 'short') for i = 1, 200 do all[i] = one end return all" 0`,
	} {
		expectStopped(request, 4*megabyte)
	}
	expectStopped(`EVAL "local all, one = {}, {ok = redis.call('GET', 'short')} for i = 1, 200 do all[i] = one end return all" 0`, 8*megabyte)
	owner.expect("EXISTS after\nSTRLEN short", ":0 :50000")
	testkit.ExpectParts(t, owner.do("INFO stats"), "client_output_buffer_limit_disconnections:20\r")
}

func TestAWriteWhoseReplyIsTooLongHasItsWholeEffect(t *testing.T) {
	e := newTestEngine(t, "--client-output-buffer-limit", "normal 1mb 0 0")
	c := newTestClient(t, e)
	c.do("SETRANGE long 2000000 x")
	effects := captureEffects(e)
	c.do("MULTI\nGETDEL long\nSET after 1\nEXEC")
	if got := effects(); !c.aborted || got != "[DEL long][SET after 1]" {
		t.Errorf("aborted is %v, after %s", c.aborted, got)
	}
}
