package httplimit_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/httplimit"
)

type (
	config = httplimit.Config
	rule   = httplimit.Rule
)

type clientFunc func(context.Context, redis.Cmder) error

func (f clientFunc) Process(ctx context.Context, cmd redis.Cmder) error { return f(ctx, cmd) }

// start returns a server frozen at the start of a minute.
func start(t *testing.T, flags ...string) (*celltest.Server, *redis.Client) {
	srv := celltest.Run(t, flags...)
	srv.Freeze()
	srv.FastForward(srv.Now().Truncate(time.Minute).Add(time.Minute).Sub(srv.Now()))
	client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	t.Cleanup(func() { client.Close() })
	return srv, client
}

// build wraps a handler that answers 204. It fails open unless told otherwise, so that a wrong pass shows.
func build(t *testing.T, client httplimit.Client, c config) http.Handler {
	t.Helper()
	return wrap(t, client, c, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
}

func wrap(t *testing.T, client httplimit.Client, c config, handler http.HandlerFunc) http.Handler {
	t.Helper()
	if c.FailMode == 0 {
		c.FailMode = httplimit.FailOpen
	}
	if c.OnError == nil {
		c.OnError = func(_ *http.Request, err error) { t.Errorf("OnError: %v", err) }
	}
	if c.Rules == nil && c.Policy == nil {
		c.Rules = []rule{{Name: "r", Count: 5, Period: 5 * time.Second}}
	}
	limit, err := httplimit.New(client, c)
	if err != nil {
		t.Fatal(err)
	}
	return limit(handler)
}

func get(target string) *http.Request { return httptest.NewRequest(http.MethodGet, target, nil) }

// answer gives the status, then the limit, remaining, reset and retry headers that are present.
func answer(h http.Handler, r *http.Request) string {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return strings.TrimSpace(fmt.Sprintln(w.Code, w.Header().Get("X-RateLimit-Limit"),
		w.Header().Get("X-RateLimit-Remaining"), w.Header().Get("X-RateLimit-Reset"), w.Header().Get("Retry-After")))
}

func expect(t *testing.T, h http.Handler, r *http.Request, answers ...string) {
	t.Helper()
	for i, want := range answers {
		if got := answer(h, r); got != want {
			t.Errorf("request %d: got %q, want %q", i+1, got, want)
		}
	}
}

func TestAlgorithms(t *testing.T) {
	for _, c := range []struct {
		rule    rule
		answers []string
		retry   time.Duration
	}{
		{rule{Name: "bucket"}, []string{"204 2 1 30", "204 2 0 60", "429 2 0 60 30"}, 30 * time.Second},
		{rule{Name: "capacity", Capacity: 1}, []string{"204 1 0 30", "429 1 0 30 30"}, 30 * time.Second},
		{rule{Name: "leaky", Algorithm: httplimit.Leaky}, []string{"204 1 0 30", "429 1 0 30 30"}, 30 * time.Second},
		{rule{Name: "fixed", Algorithm: httplimit.Fixed}, []string{"204 2 1 60", "204 2 0 60", "429 2 0 60 60"}, time.Minute},
		{rule{Name: "sliding", Algorithm: httplimit.Sliding}, []string{"204 2 1 66", "204 2 0 66", "429 2 0 66 66"}, 66 * time.Second},
		{rule{Name: "cells", Algorithm: httplimit.Sliding, Cells: 2}, []string{"204 2 1 90", "204 2 0 90", "429 2 0 90 90"}, 90 * time.Second},
		{rule{Name: "weighted", Algorithm: httplimit.Sliding, Weighted: true}, []string{"204 2 1 66", "204 2 0 66", "429 2 0 66 63"}, 63 * time.Second},
		{rule{Name: "throttle", Algorithm: httplimit.Throttle}, []string{"204 2 1 30", "204 2 0 60", "429 2 0 60 30"}, 30 * time.Second},
	} {
		t.Run(c.rule.Name, func(t *testing.T) {
			srv, client := start(t)
			c.rule.Count, c.rule.Period = 2, time.Minute
			h := build(t, client, config{Rules: []rule{c.rule}})
			expect(t, h, get("/"), c.answers...)
			srv.FastForward(c.retry - time.Millisecond)
			if got := answer(h, get("/")); !strings.HasPrefix(got, "429") || !strings.HasSuffix(got, " 1") {
				t.Errorf("a millisecond early: %q", got)
			}
			srv.FastForward(time.Millisecond)
			if got := answer(h, get("/")); !strings.HasPrefix(got, "204") {
				t.Errorf("on time: %q", got)
			}
		})
	}
}

func TestColdBucketHasNoBurst(t *testing.T) {
	_, client := start(t)
	h := build(t, client, config{Rules: []rule{{Name: "r", Count: 10, Period: time.Minute, Warmup: time.Hour}}})
	if first, second := answer(h, get("/")), answer(h, get("/")); first[:3] != "204" || second[:3] != "429" {
		t.Errorf("got %q, then %q", first, second)
	}
}

func contentLength(r *http.Request) int64 { return r.ContentLength }

func costing(n int64) *http.Request {
	r := get("/")
	r.ContentLength = n
	return r
}

func TestRulesAreChargedTogether(t *testing.T) {
	_, client := start(t)
	h := build(t, client, config{Rules: []rule{
		{Name: "requests", Algorithm: httplimit.Fixed, Count: 2, Period: time.Minute},
		{Name: "bytes", Count: 60, Period: time.Minute, Cost: contentLength},
	}})
	expect(t, h, costing(50), "204 2 1 60", "429 60 10 50 40", "429 60 10 50 40")
	expect(t, h, costing(1), "204 2 0 60", "429 2 0 60 60")
}

func TestNoCostEscapesTheLimit(t *testing.T) {
	for _, algorithm := range []httplimit.Algorithm{httplimit.Bucket, httplimit.Leaky, httplimit.Fixed, httplimit.Sliding, httplimit.Throttle} {
		_, client := start(t)
		var errs []error
		h := build(t, client, config{
			Rules:   []rule{{Name: "r", Algorithm: algorithm, Count: 1, Period: time.Minute, Cost: contentLength}},
			OnError: func(_ *http.Request, err error) { errs = append(errs, err) },
		})
		expect(t, h, costing(2), "429 1 1 0")
		expect(t, h, costing(math.MaxInt64), "429 1 1 0")
		expect(t, h, costing(-1), "400")
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), "negative cost") {
			t.Errorf("algorithm %d: errors %v", algorithm, errs)
		}
	}
}

func TestKeys(t *testing.T) {
	_, client := start(t)
	h := build(t, client, config{Prefix: "{api}:", Rules: []rule{{Name: "r", Count: 1, Period: time.Second,
		Key: func(r *http.Request, _ string) string { return r.URL.RawQuery }}}})
	long := strings.Repeat("x", 10000)
	for _, key := range []string{"", "192.0.2.1", long + "a", long + "b"} {
		expect(t, h, get("/?"+key), "204 1 0 1", "429 1 0 1 1")
	}
	keys := client.Keys(t.Context(), "*").Val()
	slices.Sort(keys)
	if len(keys) != 4 || keys[0] != "{api}:r:addr:192.0.2.1" || keys[1] != "{api}:r:key:192.0.2.1" || len(keys[2]) > 100 {
		t.Errorf("keys %.100q", keys)
	}
}

// outsideBubble runs commands on a goroutine that synctest does not own, since sockets need the real clock.
func outsideBubble(t *testing.T, client httplimit.Client) httplimit.Client {
	commands, results := make(chan redis.Cmder), make(chan error)
	go func() {
		for cmd := range commands {
			results <- client.Process(context.Background(), cmd)
		}
	}()
	t.Cleanup(func() { close(commands) })
	return clientFunc(func(_ context.Context, cmd redis.Cmder) error {
		commands <- cmd
		return <-results
	})
}

func TestWaiting(t *testing.T) {
	for name, c := range map[string]config{
		"queue":    {Rules: []rule{{Name: "r", Algorithm: httplimit.Leaky, Count: 1, Period: time.Minute, Queue: 2}}},
		"max wait": {Rules: []rule{{Name: "r", Count: 1, Period: time.Minute}}, MaxWait: 2 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			_, client := start(t)
			h := build(t, outsideBubble(t, client), c)
			synctest.Test(t, func(t *testing.T) {
				// The third request would have to wait two minutes, and has 90 seconds.
				// A queue cannot be told that; MAXWAIT can.
				third := map[string]string{"queue": "503 after 1m30s", "max wait": "429 after 0s"}[name]
				for _, want := range []string{"204 after 0s", "204 after 1m0s", third, "429 after 0s"} {
					ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
					began := time.Now()
					status := answer(h, get("/").WithContext(ctx))[:3]
					cancel()
					if got := fmt.Sprint(status, " after ", time.Since(began)); got != want {
						t.Errorf("got %s, want %s", got, want)
					}
				}
			})
		})
	}
}

func TestFailModes(t *testing.T) {
	_, wrongType := start(t)
	wrongType.LPush(t.Context(), "httplimit:r:addr:192.0.2.1", "x")
	_, closed := start(t)
	closed.Close()
	emptyReply := clientFunc(func(context.Context, redis.Cmder) error { return nil })
	for _, client := range []httplimit.Client{wrongType, closed, emptyReply} {
		for mode, want := range map[httplimit.FailMode]string{httplimit.FailOpen: "204", httplimit.FailClosed: "503"} {
			calls := 0
			expect(t, build(t, client, config{FailMode: mode, OnError: func(*http.Request, error) { calls++ }}), get("/"), want)
			if calls != 1 {
				t.Errorf("OnError was called %d times", calls)
			}
		}
	}
}

func TestClientThatLeavesIsNotServed(t *testing.T) {
	_, client := start(t)
	ctx, leave := context.WithCancel(t.Context())
	h := build(t, clientFunc(func(ctx context.Context, cmd redis.Cmder) error {
		leave()
		return client.Process(ctx, cmd)
	}), config{})
	expect(t, h, get("/").WithContext(ctx), "503", "503")
}

func TestDeadlineOnAHungServerIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		h := build(t, clientFunc(func(ctx context.Context, _ redis.Cmder) error {
			<-ctx.Done()
			return ctx.Err()
		}), config{OnError: func(*http.Request, error) { calls++ }})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		expect(t, h, get("/").WithContext(ctx), "503")
		if calls != 1 {
			t.Errorf("OnError was called %d times", calls)
		}
	})
}

// A lossyConn breaks as the next reply arrives, once lose is set.
type lossyConn struct {
	net.Conn
	lose *atomic.Bool
}

func (c lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && c.lose.Swap(false) {
		c.Close()
		return 0, io.EOF
	}
	return n, err
}

func TestLostReplyIsChargedOnce(t *testing.T) {
	srv, _ := start(t)
	var lose atomic.Bool
	client := redis.NewClient(&redis.Options{Addr: srv.Addr(), MaxRetries: 3,
		Dialer: func(_ context.Context, network, addr string) (net.Conn, error) {
			conn, err := net.Dial(network, addr)
			return lossyConn{conn, &lose}, err
		}})
	defer client.Close()
	h := build(t, client, config{FailMode: httplimit.FailClosed, OnError: func(*http.Request, error) {}})
	expect(t, h, get("/"), "204 5 4 1")
	lose.Store(true)
	expect(t, h, get("/"), "503", "204 5 2 3")
}
