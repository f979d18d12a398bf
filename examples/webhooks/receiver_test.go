package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
)

const (
	handled     = "200 handled"
	duplicate   = "200 duplicate"
	inProgress  = "503 in progress"
	unavailable = "503 unavailable"
	failed      = "500 failed"
)

type fixture struct {
	t        *testing.T
	srv      *celltest.Server
	rdb      *redis.Client
	receiver http.Handler
	logged   strings.Builder
	// runs counts the handler's calls, and nextRun is what the next one does.
	runs    atomic.Int32
	nextRun func() error
}

func start(t *testing.T) *fixture {
	f := &fixture{t: t, srv: celltest.Run(t)}
	f.srv.Freeze()
	f.rdb = connect(f.srv.Addr())
	t.Cleanup(func() { f.rdb.Close() })
	var err error
	f.receiver, err = newReceiver(f.rdb, log.New(&f.logged, "", 0), f.handle)
	f.check(err)
	return f
}

func (f *fixture) handle(context.Context, string, []byte) error {
	f.runs.Add(1)
	run := f.nextRun
	if run == nil {
		return nil
	}
	f.nextRun = nil
	return run()
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) deliver(ctx context.Context, id, body string) string {
	request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/webhook", strings.NewReader(body))
	request.Header.Set(idHeader, id)
	response := httptest.NewRecorder()
	f.receiver.ServeHTTP(response, request)
	return fmt.Sprint(response.Code, " ", response.Body)
}

func (f *fixture) expect(id string, answers ...string) {
	f.t.Helper()
	for _, want := range answers {
		if got := f.deliver(f.t.Context(), id, "{}"); !strings.HasPrefix(got, want) {
			f.t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
}

func (f *fixture) expectRuns(want int32) {
	f.t.Helper()
	if got := f.runs.Load(); got != want {
		f.t.Errorf("the handler ran %d times, want %d", got, want)
	}
}

func TestAnEventIsHandledOnceWithinTheWindow(t *testing.T) {
	f := start(t)
	f.expect("a", handled, duplicate)
	f.expect("b", handled)
	f.srv.FastForward(window)
	f.expect("a", duplicate)
	f.expectRuns(2)
	f.srv.FastForward(window / 4)
	f.expect("a", handled)
}

func TestAnEventWhoseHandlerFailsIsNotLost(t *testing.T) {
	f := start(t)
	f.nextRun = func() error {
		f.expect("a", inProgress)
		f.expect("b", handled)
		return errors.New("the database is away")
	}
	f.expect("a", failed, handled, duplicate)
	f.expectRuns(3)
}

func TestConcurrentDuplicatesAreHandledOnce(t *testing.T) {
	const events, senders = 50, 4
	f := start(t)
	var all sync.WaitGroup
	for range senders {
		all.Go(func() {
			for id := range events {
				f.deliver(t.Context(), fmt.Sprint(id), "{}")
			}
		})
	}
	all.Wait()
	f.expectRuns(events)
}

func TestAClaimRunsOutAndIsReleasedOnlyByItsHolder(t *testing.T) {
	f := start(t)
	crashing, err := newDeduplicator(f.rdb, log.Default())
	f.check(err)
	f.nextRun = func() error {
		f.srv.FastForward(2 * claimLasts)
		f.check(crashing.claim(t.Context(), "a", "token"))
		return context.DeadlineExceeded
	}
	f.expect("a", failed, inProgress)
	f.srv.FastForward(2 * claimLasts)
	f.expect("a", handled)
}

func TestWorkIsRecordedAfterTheSenderHangsUp(t *testing.T) {
	f := start(t)
	ctx, hangUp := context.WithCancel(t.Context())
	f.nextRun = func() error {
		hangUp()
		return nil
	}
	f.deliver(ctx, "a", "{}")
	f.expect("a", duplicate)
}

func TestNothingIsHandledWhileTheServerCannotServe(t *testing.T) {
	f := start(t)
	f.nextRun = func() error { return f.rdb.ConfigSet(t.Context(), "min-replicas-to-write", "1").Err() }
	f.expect("a", handled)
	if !strings.Contains(f.logged.String(), `event "a" is handled, but`) {
		t.Errorf("the log has %q", &f.logged)
	}
	f.expect("b", unavailable)
	f.check(f.rdb.ConfigSet(t.Context(), "min-replicas-to-write", "0").Err())
	f.expect("b", handled)

	f.check(f.rdb.Set(t.Context(), handledKey, "of another type", 0).Err())
	f.expect("c", unavailable)
	f.check(f.rdb.Close())
	f.expect("d", unavailable)
	f.expectRuns(2)
}

func TestABadDeliveryDoesNotUseUpItsID(t *testing.T) {
	f := start(t)
	for _, bad := range []struct{ id, body, want string }{
		{"", "{}", "400 "},
		{strings.Repeat("a", maxIDBytes+1), "{}", "400 "},
		{"a", "", "400 "},
		{"a", strings.Repeat("x", maxBodyBytes+1), "413 "},
	} {
		if got := f.deliver(t.Context(), bad.id, bad.body); !strings.HasPrefix(got, bad.want) {
			t.Errorf("an id of %d bytes and a body of %d: got %q", len(bad.id), len(bad.body), got)
		}
	}
	f.expect("a", handled)
	f.expectRuns(1)
}
