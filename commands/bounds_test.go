package commands

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/engine"
)

const megabyte = 1 << 20

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAReplyStopsGrowingAtTheOutputLimit(t *testing.T) {
	e := newTestEngine(t, "--client-output-buffer-limit", "normal 1mb 0 0")
	owner, text := newTestClient(t, e), strings.Repeat("x", 50_000)
	owner.do("SETRANGE long 10000000 x\nSET short " + text + "\nBF.RESERVE filter 0.001 5000000\nEVAL 'return 1' 0")
	for i := range 200 {
		element := fmt.Sprint(text, i)
		owner.do(fmt.Sprintf("RPUSH list %s\nSADD set %[1]s\nHSET hash %d %[1]s\nZADD zset 1 %[1]s\nSET %[1]s v", element, i))
	}
	for _, request := range []string{
		"GET long", "GETRANGE long 0 -1", "MGET" + strings.Repeat(" short", 200), "HMGET hash" + strings.Repeat(" 1", 200),
		"LRANGE list 0 -1", "SMEMBERS set", "HGETALL hash", "ZRANGE zset 0 -1 WITHSCORES", "KEYS *", "SCAN 0 COUNT 1000",
		"HSCAN hash 0 COUNT 1000", "DUMP long", "DUMP list", "DUMP set", "DUMP hash", "DUMP zset", "DUMP filter",
		"MULTI\n" + strings.Repeat("GET short\n", 200) + "EXEC",
		`EVAL "local all, one = {}, redis.call('GET', 'short') for i = 1, 200 do all[i] = one end return all" 0`,
	} {
		c := newTestClient(t, e)
		var replies string
		allocated := testkit.AllocatedBy(func() { replies = c.do(request + "\nSET after 1") })
		if !c.aborted || replies != "" || allocated > 4*megabyte {
			t.Errorf("%.30q: aborted is %v, with %d bytes sent and %d allocated", request, c.aborted, len(replies), allocated)
		}
	}
	owner.expect("EXISTS after\nSTRLEN short", ":0 :50000")
	testkit.ExpectParts(t, owner.do("INFO stats"), "client_output_buffer_limit_disconnections:19\r")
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

func TestWhatIsCountedIsWhatTheHeapHolds(t *testing.T) {
	for name, c := range map[string]struct {
		keys    int
		command func(i int) string
	}{
		"limiters":      {100_000, func(i int) string { return fmt.Sprint("CL.THROTTLE ", i, " 1 1 60") }},
		"mixed strings": {20_000, func(i int) string { return fmt.Sprintf("SELECT %d\nSETRANGE %d %d x", i%4, i, i*7919%2000) }},
		"long strings":  {1000, func(i int) string { return fmt.Sprint("SETRANGE ", i, " ", 4000+i*13, " x") }},
		"small filters": {30_000, func(i int) string { return fmt.Sprint("BF.ADD ", i, " item") }},
		"small hashes":  {50_000, func(i int) string { return fmt.Sprint("HSET ", i, " tokens 10 time 1700000000") }},
		"small lists":   {50_000, func(i int) string { return fmt.Sprint("RPUSH ", i, " a b c") }},
		"a hash":        {100_000, func(i int) string { return fmt.Sprint("HSET k field", i, " ", i) }},
		"a sorted set":  {100_000, func(i int) string { return fmt.Sprint("ZADD k ", i, " member", i) }},
	} {
		client := newLoneClient(t)
		before := liveHeap()
		for i := range c.keys {
			client.do(c.command(i))
		}
		held, counted := liveHeap()-before, client.engine.inner().Keyspace().Used()
		if held > counted+counted/10+2*megabyte || held < counted*8/10 {
			t.Errorf("%s: %d bytes counted, and %d held", name, counted, held)
		}
	}
}

func TestMemoryFollowsTheKeysAndNotTheDatabases(t *testing.T) {
	const databases, each = 256, 250
	before := liveHeap()
	c := newLoneClient(t, "--databases", fmt.Sprint(databases))
	for i := range databases * each {
		c.do(fmt.Sprint("SELECT ", i/each, "\nCL.THROTTLE user:", i, " 1 1 60"))
	}
	if perKey := (liveHeap() - before) / (databases * each); perKey > 200 {
		t.Errorf("%d bytes a limiter", perKey)
	}
}

func TestTrackingTakesOnlyWhatTheKeysLeave(t *testing.T) {
	const reads = 50_000
	e := newTestEngine(t, "--maxmemory", "1mb", "--maxmemory-policy", "allkeys-lru")
	tracker, invalidations := newTracker(t, e, ""), 0
	tracker.do("SET kept v")
	before := liveHeap()
	for i := range reads {
		invalidations += strings.Count(tracker.do(fmt.Sprintf("GET %0200d", i)), "invalidate")
	}
	if held := liveHeap() - before; held > 4*megabyte || invalidations > reads-10_000 {
		t.Errorf("%d bytes held, after %d invalidations", held, invalidations)
	}
	testkit.ExpectParts(t, tracker.do("INFO stats"), fmt.Sprint("tracking_total_keys:", reads-invalidations, "\r"), "evicted_keys:0\r")
}

func TestARequestIsAdmittedAgainAfterWorkWithoutLocks(t *testing.T) {
	e := newTestEngine(t)
	c, other, meanwhile := newTestClient(t, e), newTestClient(t, e), "SET k other"
	e.inner().Table().Add(&command{Name: "slowget", Arity: 2, Flags: write, Keys: firstKey("RW access"), Run: func(c *call) error {
		if err := c.Unlocked(func() { other.do(meanwhile) }); err != nil {
			return err
		}
		c.Out.Bulk(c.Tx.Get(c.Key(1)).Text)
		return nil
	}}, "string")
	c.expect("SET k own\nSLOWGET k", "+OK $5 other")
	meanwhile = "REPLICAOF 127.0.0.1 1"
	c.expect("SLOWGET k\nGET k", "-"+string(engine.ErrReadOnly)+" $5 other")
}

func TestALongStringIsCopiedWhole(t *testing.T) {
	c := newLoneClient(t)
	c.do(fmt.Sprint("SET k start\nSETRANGE k ", longCopy, " end"))
	c.expect("COPY k copy\nCOPY k copy\nMULTI\nCOPY k nested\nEXEC\nSETRANGE k 0 other", fmt.Sprint(":1 :0 +OK +QUEUED *1 :1 :", longCopy+3))
	for _, key := range []string{"copy", "nested"} {
		c.expect("GETRANGE "+key+" 0 4\nGETRANGE "+key+" -3 -1", "$5 start $3 end")
	}
}
