package commands

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const megabyte = 1 << 20

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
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
		for i := range c.keys {
			client.do(c.command(i))
		}
		full, counted := liveHeap(), client.engine.inner().Keyspace().Used()
		client.do("FLUSHALL")
		held := full - liveHeap()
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
