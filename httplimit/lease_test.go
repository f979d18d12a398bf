package httplimit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/client"
)

// A pipelineHook stands between a client and the pipelines in which a policy's commands travel.
type pipelineHook func(next redis.ProcessPipelineHook) redis.ProcessPipelineHook

func (pipelineHook) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (pipelineHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }
func (h pipelineHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return h(next)
}

// inBubble runs a test on synctest's clock, and brings the server's clock up to that before each pipeline.
// The pipelines run outside the bubble, since sockets need the real clock.
func inBubble(t *testing.T, test func(*testing.T, *redis.Client)) {
	srv, direct := startWithPolicies(t)
	jobs := make(chan func())
	results := make(chan error)
	go func() {
		for job := range jobs {
			job()
		}
	}()
	defer close(jobs)
	serverStart := srv.Now()
	var bubbleStart time.Time
	rdb := redis.NewClient(&redis.Options{Addr: srv.Addr()})
	defer rdb.Close()
	rdb.AddHook(pipelineHook(func(redis.ProcessPipelineHook) redis.ProcessPipelineHook {
		return func(_ context.Context, cmds []redis.Cmder) error {
			now := serverStart.Add(time.Since(bubbleStart))
			jobs <- func() { results <- runAt(srv, direct, now, cmds) }
			return <-results
		}
	}))
	synctest.Test(t, func(t *testing.T) {
		bubbleStart = time.Now()
		test(t, rdb)
	})
}

func runAt(srv *celltest.Server, rdb *redis.Client, now time.Time, cmds []redis.Cmder) error {
	srv.FastForward(now.Sub(srv.Now()))
	var errs []error
	for _, cmd := range cmds {
		errs = append(errs, rdb.Process(context.Background(), cmd))
	}
	return errors.Join(errs...)
}

func newServerClient(t *testing.T, rdb *redis.Client) *client.Client {
	t.Helper()
	c, err := client.New(rdb, client.Config{FailMode: client.FailClosed, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expectSpent(t *testing.T, rdb *redis.Client, key, rule string, want int64) {
	t.Helper()
	info, err := newServerClient(t, rdb).Info(t.Context(), key)
	if err != nil || info == nil {
		t.Fatalf("CL.INFO: %v, error %v", info, err)
	}
	var spent int64
	for _, r := range info.Rules {
		if r.Name == rule {
			spent = r.Spent
		}
	}
	if spent != want {
		t.Errorf("%s has spent %d, want %d", rule, spent, want)
	}
}

func TestTheLeaseLastsAsLongAsTheHandler(t *testing.T) {
	for name, c := range map[string]struct{ clientLeaves, settlesFirst bool }{
		"at work":               {},
		"after its client left": {clientLeaves: true},
		"after it has settled":  {settlesFirst: true},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, rdb *redis.Client) {
				ctx, leave := context.WithCancel(t.Context())
				defer leave()
				rival := build(t, rdb, config{Policy: byQuery()})
				h := wrap(t, rdb, config{Policy: byQuery()}, func(_ http.ResponseWriter, r *http.Request) {
					if c.clientLeaves {
						leave()
					}
					if c.settlesFirst {
						expectSettling(r.Context(), t, costs{"tokens": 1}, "")
					}
					time.Sleep(21 * time.Second)
					expect(t, rival, get("/?plan=single"), "429 1 0 5 5")
				})
				expect(t, h, get("/?plan=single").WithContext(ctx), "200 1 0 6")
				expect(t, rival, get("/?plan=single"), "204 1 0 6")
				expectSpent(t, rdb, subjectKey, "tokens", 2)
			})
		})
	}
}

func TestAPanicReleasesTheLease(t *testing.T) {
	_, rdb := startWithPolicies(t)
	h := wrap(t, rdb, config{Policy: byQuery()}, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	defer func() {
		if cause, _ := recover().(error); !errors.Is(cause, http.ErrAbortHandler) {
			t.Errorf("recovered %v", cause)
		}
		expectSpent(t, rdb, subjectKey, "tokens", 1)
		expectSpent(t, rdb, subjectKey, "running", 0)
	}()
	answer(h, get("/?plan=single"))
}

func TestLeavingDuringTheCheckReleasesTheLease(t *testing.T) {
	_, rdb := startWithPolicies(t)
	ctx, leave := context.WithCancel(t.Context())
	rdb.AddHook(pipelineHook(func(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
		return func(ctx context.Context, cmds []redis.Cmder) error {
			leave()
			return next(ctx, cmds)
		}
	}))
	expect(t, build(t, rdb, config{Policy: byQuery()}), get("/?plan=single").WithContext(ctx), "503 1 0 6")
	expectSpent(t, rdb, subjectKey, "running", 0)
}

func TestALostLeaseIsReportedAndTheHandlerGoesOn(t *testing.T) {
	inBubble(t, func(t *testing.T, rdb *redis.Client) {
		var errs []error
		c := config{Policy: byQuery(), OnError: func(_ *http.Request, err error) { errs = append(errs, err) }}
		h := wrap(t, rdb, c, func(_ http.ResponseWriter, r *http.Request) {
			if _, err := newServerClient(t, rdb).Reset(t.Context(), subjectKey); err != nil {
				t.Error(err)
			}
			time.Sleep(10 * time.Second)
			if err := r.Context().Err(); err != nil {
				t.Error(err)
			}
		})
		expect(t, h, get("/?plan=single"), "200 1 0 6")
		if len(errs) != 1 || !errors.Is(errs[0], client.ErrLeaseLost) {
			t.Errorf("errors %v", errs)
		}
	})
}

func TestAPolicysWaitIsSlept(t *testing.T) {
	for _, c := range []struct {
		target  string
		timeout time.Duration
		want    string
	}{
		{"/?plan=queued", time.Hour, "204 after 1m0s"},
		{"/?plan=queued", 30 * time.Second, "503 after 30s"},
		{"/?plan=bucket&tokens=40", time.Hour, "204 after 20s"},
		{"/?plan=bucket&tokens=40", 10 * time.Second, "429 after 0s"},
		{"/?plan=bucket&tokens=60", time.Hour, "429 after 0s"},
	} {
		inBubble(t, func(t *testing.T, rdb *redis.Client) {
			h := build(t, rdb, config{Policy: byQuery(), MaxWait: 30 * time.Second})
			answer(h, get(c.target))
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			began := time.Now()
			status := answer(h, get(c.target).WithContext(ctx))[:3]
			if got := fmt.Sprint(status, " after ", time.Since(began)); got != c.want {
				t.Errorf("%s within %v: got %s, want %s", c.target, c.timeout, got, c.want)
			}
			expectSpent(t, rdb, subjectKey, "running", 0)
		})
	}
}

func TestAStalledCheckLeavesNoLease(t *testing.T) {
	inBubble(t, func(t *testing.T, direct *redis.Client) {
		rdb := redis.NewClient(&redis.Options{Addr: direct.Options().Addr})
		defer rdb.Close()
		rdb.AddHook(pipelineHook(func(redis.ProcessPipelineHook) redis.ProcessPipelineHook {
			return func(ctx context.Context, cmds []redis.Cmder) error {
				if cmds[0].Name() == "cl.check" {
					time.Sleep(time.Second)
				}
				pipeline := direct.Pipeline()
				_ = pipeline.BatchProcess(ctx, cmds...) // it only queues
				_, err := pipeline.Exec(ctx)
				return err
			}
		}))
		policy := byQuery()
		policy.Timeout = 100 * time.Millisecond
		answer(build(t, rdb, config{Policy: policy, OnError: func(*http.Request, error) {}}), get("/?plan=single"))
		time.Sleep(4 * time.Second)
		expectSpent(t, direct, subjectKey, "tokens", 1)
		expectSpent(t, direct, subjectKey, "running", 0)
	})
}
