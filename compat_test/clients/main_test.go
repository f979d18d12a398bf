// Package clients_test runs unmodified client, limiter, lock and queue libraries against
// the server. It is a module of its own so that they stay out of the server's go.mod.
package clients_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	redigo "github.com/gomodule/redigo/redis"
	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"

	"github.com/cellserver/cellserver/celltest"
)

// Every limiter under test allows limit requests in a window.
const (
	limit   = 10
	window  = time.Minute
	workers = 8
)

func runFrozen(t *testing.T, flags ...string) *celltest.Server {
	t.Helper()
	srv := celltest.Run(t, flags...)
	srv.Freeze()
	return srv
}

func newGoRedis(t *testing.T, srv *celltest.Server) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	t.Cleanup(func() { client.Close() })
	return client
}

func newRedigo(t *testing.T, srv *celltest.Server) *redigo.Pool {
	pool := &redigo.Pool{MaxIdle: workers, Dial: func() (redigo.Conn, error) {
		return redigo.Dial("tcp", srv.Addr(), redigo.DialReadTimeout(patience))
	}}
	t.Cleanup(func() { pool.Close() })
	return pool
}

func newRueidis(t *testing.T, srv *celltest.Server) rueidis.Client {
	t.Helper()
	client, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{srv.Addr()}})
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// patience bounds the wait for something that the server should send at once.
const patience = 20 * time.Second

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// attempt asks a limiter or a lock for one permit.
type attempt func(key string) (granted bool, err error)

// expectGranted has the workers compete for far more permits than there are.
func (try attempt) expectGranted(t *testing.T, when, key string, want int) {
	t.Helper()
	var granted atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for range limit {
				ok, err := try(key)
				if err != nil {
					t.Errorf("%s: %v", when, err)
					return
				}
				if ok {
					granted.Add(1)
				}
			}
		})
	}
	group.Wait()
	if got := int(granted.Load()); got != want {
		t.Fatalf("%s: %d permits were granted, want %d", when, got, want)
	}
}

// expectFixedWindow is for permits that all return when the window ends.
func (try attempt) expectFixedWindow(t *testing.T, srv *celltest.Server, permits int) {
	t.Helper()
	try.expectGranted(t, "at first", "a", permits)
	try.expectGranted(t, "on another key", "b", permits)
	srv.FastForward(window - time.Millisecond)
	try.expectGranted(t, "just before the window ends", "a", 0)
	srv.FastForward(time.Millisecond)
	try.expectGranted(t, "in the next window", "a", permits)
}

// expectSteadyRefill is for permits that return one by one.
func (try attempt) expectSteadyRefill(t *testing.T, srv *celltest.Server) {
	t.Helper()
	const interval = window / limit
	try.expectGranted(t, "at first", "a", limit)
	try.expectGranted(t, "on another key", "b", limit)
	srv.FastForward(interval / 2)
	try.expectGranted(t, "after half an interval", "a", 0)
	srv.FastForward(3 * interval)
	try.expectGranted(t, "after three more intervals", "a", 3)
	srv.FastForward(2 * window)
	try.expectGranted(t, "after a long pause", "a", limit)
}
