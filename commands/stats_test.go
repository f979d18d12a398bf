package commands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestWatchingCounts(t *testing.T) {
	c := newLoneClient(t)
	c.do("SET a b\nGET a\nGET none\nGET\nEVAL \"return redis.call('incr','a')\" 0")
	testkit.ExpectParts(t, c.do("INFO all"), "keyspace_hits:1\r", "keyspace_misses:1\r", "errorstat_ERR:count=2\r",
		"cmdstat_get:calls=2,usec=0,usec_per_call=0.00,rejected_calls=1,failed_calls=0")
	c.do("CONFIG RESETSTAT")
	testkit.ExpectParts(t, c.do("INFO"), "keyspace_hits:0\r", "total_error_replies:0\r")
}

func TestResetStatForgetsEvictionsAndThePeak(t *testing.T) {
	c := newLoneClient(t, "--maxmemory-policy", "allkeys-random")
	c.do("SET a b\nINFO")
	peak := fmt.Sprintf("used_memory_peak:%d\r", c.engine.inner().Keyspace().Used())
	c.do("CONFIG SET maxmemory 1\nDEL none")
	testkit.ExpectParts(t, c.do("INFO"), "evicted_keys:1\r", "used_memory:0\r", peak)
	c.do("CONFIG RESETSTAT")
	testkit.ExpectParts(t, c.do("INFO"), "evicted_keys:0\r", "used_memory_peak:0\r")
}

func TestWatchingShowsNoPasswords(t *testing.T) {
	c := newLoneClient(t, "--slowlog-log-slower-than", "0", "--slowlog-max-len", "5")
	watcher := newTestClient(t, c.engine)
	watcher.expect("MONITOR", "+OK")
	c.ask("ECHO", "\r\n\xff"+strings.Repeat("x", 130))
	c.do("AUTH u secret\nHELLO 2 AUTH u secret\nACL SETUSER u >secret\nCONFIG SET requirepass secret")
	c.expect("SLOWLOG GET 0", "*0")
	shown := watcher.do("RESET")
	testkit.ExpectParts(t, shown, `"ECHO" "\r\n\xffx`, `"AUTH" "(redacted)"`)
	slow := c.do("SLOWLOG GET")
	testkit.ExpectParts(t, slow, "*5\r\n*6", "requirepass")
	if strings.Contains(shown+slow, "secret") {
		t.Errorf("a password in %q", shown+slow)
	}
	c.do("PING")
	watcher.expect("", "")
}

func TestWatchingLeavesOutReplays(t *testing.T) {
	c := newLoneClient(t)
	tx := c.engine.inner().Keyspace().NewTx()
	tx.BeginExclusive()
	err := c.engine.inner().NewReplayer()(tx, [][]byte{[]byte("EVAL"), []byte("redis.call('info')"), []byte("0")})
	tx.Release()
	if stats := c.do("INFO commandstats"); err != nil || strings.Contains(stats, "cmdstat_") {
		t.Errorf("%v, %q", err, stats)
	}
}
