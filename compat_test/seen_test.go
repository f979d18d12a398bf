package compat_test

import (
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestOfManyCallersWithOneItemExactlyOneIsFirst(t *testing.T) {
	addr := runOurs(t)
	firsts := make([]atomic.Int64, 600)
	var clients sync.WaitGroup
	for range 8 {
		conn := testkit.Connect(t, addr)
		clients.Go(func() {
			for item := range firsts {
				reply, err := conn.Call("CL.SEEN", "events", "600000", "1e-12", "ITEMS", strconv.Itoa(item))
				if err != nil {
					t.Error(err)
					return
				}
				firsts[item].Add(1 - reply.Items[0].Int)
			}
		})
	}
	clients.Wait()
	for item := range firsts {
		if count := firsts[item].Load(); count != 1 {
			t.Errorf("item %d was new to %d callers", item, count)
		}
	}
}

// goesBackWithoutSeenKeys runs the manual's script.
func (p program) goesBackWithoutSeenKeys(t *testing.T) {
	script := regexp.MustCompile(`redis-cli EVAL "(.*)" 0`).FindStringSubmatch(readFile(t, "../docs/seen.md"))[1]
	f := p.newFolder(t)
	server := f.start("")
	server.Must("SET", "kept", "text")
	want := server.contents()
	for key := range 500 {
		server.Must("CL.SEEN", strconv.Itoa(key), "600000", "0.001", "ITEMS", "a")
	}
	server.Must("SAVE")
	redis, err := testkit.Start(testkit.Program{Path: testkit.NeedRedis(t), Flags: f.snapshotAlone().withFlags("")})
	if err == nil {
		redis.Kill()
		t.Fatal("Redis has loaded them")
	}
	testkit.ExpectParts(t, err.Error(), "no matching module type 'cell-seen'")

	server.Must("EVAL", script, "0")
	server.Must("SAVE")
	f.snapshotAlone().startRedis("").holds("in Redis", want)
}
