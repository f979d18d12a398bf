package cluster_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/slot"
)

// A router is the least that a Cluster client can be. It follows MOVED, and hides no other trouble.
type router struct {
	first  string
	dial   func(addr string) (*testkit.Client, error)
	owners map[int]string
	conns  map[string]*testkit.Client
}

func newRouter(t *testing.T, first string) *router {
	r := &router{first: first, dial: testkit.Dial, owners: map[int]string{}, conns: map[string]*testkit.Client{}}
	t.Cleanup(func() {
		for _, conn := range r.conns {
			conn.Close()
		}
	})
	return r
}

// send gives the requests to the key's node together, and returns the last reply.
func (r *router) send(key string, requests ...[]string) (reply testkit.Reply, err error) {
	const maxRedirects = 3 // as in go-redis
	at := slot.Of([]byte(key))
	for range 1 + maxRedirects {
		if r.owners[at] == "" {
			r.owners[at] = r.first
		}
		var movedTo string
		if reply, movedTo, err = r.exchange(r.owners[at], requests); movedTo == "" {
			return reply, err
		}
		r.owners[at] = movedTo
	}
	return reply, fmt.Errorf("%q is sent round in circles", requests[0])
}

func (r *router) exchange(addr string, requests [][]string) (reply testkit.Reply, movedTo string, failure error) {
	if r.conns[addr] == nil {
		conn, err := r.dial(addr)
		if err != nil {
			return reply, "", err
		}
		r.conns[addr] = conn
	}
	var wire []byte
	for _, request := range requests {
		wire = testkit.AppendCommand(wire, request...)
	}
	if err := r.conns[addr].SendRaw(wire); err != nil {
		return reply, "", err
	}
	for _, request := range requests {
		var err error
		switch reply, err = r.conns[addr].Receive(); {
		case err != nil:
			return reply, "", fmt.Errorf("%.100q at %s: %w", request, addr, err)
		case reply.IsError() && strings.HasPrefix(reply.Text, "MOVED "):
			movedTo = strings.Fields(reply.Text)[2]
		case reply.IsError():
			failure = fmt.Errorf("%.100q at %s: %s", request, addr, reply.Text)
		}
	}
	return reply, movedTo, failure
}

// must is for a request whose key comes first.
func (r *router) must(t *testing.T, args ...string) testkit.Reply {
	t.Helper()
	reply, err := r.send(args[1], args)
	check(t, err)
	return reply
}

// A load counts up in every way that a client can, and knows each reply beforehand.
type load struct {
	stopping atomic.Bool
	workers  sync.WaitGroup
	rounds   atomic.Int64
}

const countUp = `return redis.call("HINCRBY", KEYS[1], "n", 1)`

func startLoad(t *testing.T, addr string) *load {
	l := new(load)
	for worker := range 2 {
		r := newRouter(t, addr)
		l.workers.Go(func() {
			if err := l.work(r, worker); err != nil {
				t.Error(err)
			}
		})
	}
	t.Cleanup(l.stop)
	return l
}

func (l *load) work(r *router, worker int) error {
	const tags, capacity = 24, 1_000_000
	for round := int64(1); !l.stopping.Load(); round++ {
		for i := range tags {
			tag := fmt.Sprintf("{load:%d:%d}", worker, i)
			for _, requests := range [][][]string{
				{{"INCR", tag + "counter"}},
				{{"EVAL", countUp, "1", tag + "hash"}},
				{{"MULTI"}, {"INCR", tag + "other"}, {"RPUSH", tag + "list", "x"}, {"EXEC"}},
				{{"CL.TAKE", tag + "limiter", "BUCKET", "1", "86400000", "CAPACITY", strconv.Itoa(capacity)}},
			} {
				reply, err := r.send(tag, requests...)
				count := reply.Int
				if items := reply.Items; len(items) == 2 {
					count = items[1].Int
				} else if len(items) > 2 {
					count = capacity - items[2].Int
				}
				if err != nil || count != round {
					return fmt.Errorf("%q has counted to %d in round %d: %w", requests, count, round, err)
				}
			}
		}
		l.rounds.Add(1)
	}
	return nil
}

// awaitRounds returns when every worker is likely to have met every key again.
func (l *load) awaitRounds(t *testing.T) {
	t.Helper()
	const more = 6
	goal := l.rounds.Load() + more
	testkit.Eventually(t, func() error {
		if l.rounds.Load() < goal && !t.Failed() {
			return fmt.Errorf("the load is stuck after %d rounds", l.rounds.Load())
		}
		return nil
	})
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.workers.Wait()
}
