package compat_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// slowRules each allow 100, and give nothing back while a test runs.
func slowRules() []string {
	return []string{
		"BUCKET 100 100000000000", "LEAKY 100 100000000000 QUEUE 99", "FIXED 100 1000000000000",
		"SLIDING 100 100000000000", "SLIDING 100 100000000000 CELLS 100 WEIGHTED",
	}
}

// limitRequest names each key after the index of its slow rule.
func limitRequest(keys []int, cost int) []string {
	args, rules := []string{"CL.LIMIT", strconv.Itoa(len(keys))}, ""
	for _, key := range keys {
		args = append(args, fmt.Sprint("limit:", key))
		rules += fmt.Sprint(" ", slowRules()[key], " COST ", cost)
	}
	return append(args, strings.Fields(rules)...)
}

func TestConcurrentLimitsChargeAllOrNothing(t *testing.T) {
	addr := runOurs(t)
	charged := make([]atomic.Int64, len(slowRules()))
	var clients sync.WaitGroup
	for seed := range uint64(8) {
		conn, g := testkit.Connect(t, addr), newGenerator(seed)
		clients.Go(func() {
			for range 300 {
				keys := g.Perm(len(charged))[:1+g.IntN(len(charged))]
				reply, err := conn.Call(limitRequest(keys, 1)...) // a deadlock is a timeout
				if err != nil {
					t.Error(err)
					return
				}
				for _, key := range keys {
					charged[key].Add(1 - reply.Items[0].Int)
				}
			}
		})
	}
	clients.Wait()
	conn := testkit.Connect(t, addr)
	for key := range charged {
		if allowed, remaining := charged[key].Load(), conn.Must(limitRequest([]int{key}, 0)...).Items[2].Int; allowed != 100 || remaining != 0 {
			t.Errorf("%s allowed %d, and has %d left", slowRules()[key], allowed, remaining)
		}
	}
}

func TestLimitsInTime(t *testing.T) {
	type step struct {
		after time.Duration
		reply string
	}
	const ms = time.Millisecond
	for rule, steps := range map[string][]step{
		"BUCKET 3 1000 CAPACITY 1": {{0, "0 1 0 -1 334 0 0"}, {0, "1 1 0 334 334 0 0"}, {333 * ms, "1 1 0 1 1 0 0"}, {ms, "0 1 0 -1 334 0 0"}},
		"LEAKY 2 1000 QUEUE 1":     {{0, "0 2 1 -1 500 0 0"}, {100 * ms, "0 2 0 -1 900 400 0"}, {399 * ms, "1 2 0 1 501 0 0"}, {ms, "0 2 0 -1 1000 500 0"}},
		"FIXED 1 1000":             {{900 * ms, "0 1 0 -1 100 0 0"}, {99 * ms, "1 1 0 1 1 0 0"}, {ms, "0 1 0 -1 1000 0 0"}},
		"SLIDING 1 1000":           {{950 * ms, "0 1 0 -1 1050 0 0"}, {50 * ms, "1 1 0 1000 1000 0 0"}, {999 * ms, "1 1 0 1 1 0 0"}, {ms, "0 1 0 -1 1100 0 0"}},
		"SLIDING 6 1000 CELLS 2 WEIGHTED COST 4": {
			{0, "0 6 2 -1 1500 0 0"}, {0, "1 6 2 1250 1500 0 0"}, {1249 * ms, "1 6 3 1 251 0 0"}, {ms, "0 6 0 -1 1250 0 0"},
		},
	} {
		srv := celltest.Run(t)
		srv.Freeze()
		srv.FastForward(time.Second - time.Duration(srv.Now().Nanosecond()))
		conn, request := testkit.Connect(t, srv.Addr()), strings.Fields("CL.LIMIT 1 k "+rule)
		var reply testkit.Reply
		for i, s := range steps {
			srv.FastForward(s.after)
			peek := conn.Must(slices.Concat(request, []string{"PEEK"})...)
			reply = conn.Must(request...)
			if strings.Join(reply.Texts(), " ") != s.reply || peek.Wire != reply.Wire {
				t.Errorf("%s, step %d: %v after the peek %v, want %s", rule, i, reply.Texts(), peek.Texts(), s.reply)
			}
		}
		if ttl := conn.Must("PTTL", "k").Int; ttl != reply.Items[4].Int {
			t.Errorf("%s: the key lasts %d ms after %v", rule, ttl, reply.Texts())
		}
	}
}

func (p program) keepsLimiters(t *testing.T) {
	const log = "--appendonly yes --appendfsync always"
	cold := strings.Fields("CL.LIMIT 1 cold BUCKET 100 10000000000 WARMUP 10000000000")
	all := []int{0, 1, 2, 3, 4}
	f := p.newFolder(t)
	server := f.start(log)
	for _, request := range [][]string{limitRequest(all, 70), limitRequest(all, 70), limitRequest(all, -10), cold} {
		server.Must(request...)
	}
	want := server.contents()
	goesOn := func(when string, server running) {
		server.holds(when, want)
		for _, key := range all {
			if reply := server.Must(limitRequest([]int{key}, 41)...); reply.Items[0].Int != 1 || reply.Items[2].Int != 40 {
				t.Errorf("%s: %s answers %v, want a refusal with 40 left", when, slowRules()[key], reply.Texts())
			}
		}
		if reply := server.Must(cold...); reply.Items[0].Int != 1 {
			t.Errorf("%s: the cold bucket answers %v", when, reply.Texts())
		}
	}

	server.Kill()
	server = f.start(log)
	goesOn("from the log", server)
	server.Must("SAVE")
	goesOn("from a snapshot", f.snapshotAlone().start(""))

	trip := f.snapshotAlone()
	redis := trip.startRedis("")
	redis.Must("SAVE")
	redis.stop()
	goesOn("back from Redis", trip.start(""))
}
