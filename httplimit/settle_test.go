package httplimit_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/httplimit"
)

type costs = map[string]int64

// contextBehind returns the context that a handler got behind the middlewares, the outermost first. It has ended.
func contextBehind(t *testing.T, rdb httplimit.Client, target string, configs ...config) context.Context {
	t.Helper()
	seen := make(chan context.Context, 1)
	handler := func(_ http.ResponseWriter, r *http.Request) { seen <- r.Context() }
	for _, c := range slices.Backward(configs) {
		handler = wrap(t, rdb, c, handler).ServeHTTP
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := answer(http.HandlerFunc(handler), get(target).WithContext(ctx))
	if len(seen) == 0 {
		t.Fatalf("the handler did not run: %s", got)
	}
	return <-seen
}

// expectSettling wants an error that has the given text, or none for "".
func expectSettling(ctx context.Context, t *testing.T, trueCosts costs, want string) {
	t.Helper()
	err := httplimit.Settle(ctx, trueCosts)
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("settling %v: got %v, want %q", trueCosts, err, want)
	}
}

func TestSettleChargesTheTrueCost(t *testing.T) {
	for _, trueCost := range []int64{0, 30, 50, 150} {
		_, rdb := startWithPolicies(t)
		ctx := contextBehind(t, rdb, "/?plan=free&tokens=50", config{Policy: byQuery()})
		expectSettling(ctx, t, costs{"tokens": trueCost}, "")
		expectSpent(t, rdb, subjectKey, "tokens", trueCost)
		expectSpent(t, rdb, subjectKey, "requests", 1)
	}
}

func TestALateRefundLeavesTheNextWindowAlone(t *testing.T) {
	srv, rdb := startWithPolicies(t)
	early := contextBehind(t, rdb, "/?plan=free&tokens=50", config{Policy: byQuery()})
	srv.FastForward(time.Minute)
	contextBehind(t, rdb, "/?plan=free&tokens=80", config{Policy: byQuery()})
	expectSettling(early, t, costs{"tokens": 0}, "")
	expectSpent(t, rdb, subjectKey, "tokens", 80)
}

func TestOnlyOneOfManySettles(t *testing.T) {
	_, rdb := startWithPolicies(t)
	ctx := contextBehind(t, rdb, "/?plan=free&tokens=10", config{Policy: byQuery()})
	var successes atomic.Int64
	var settlers sync.WaitGroup
	for range 8 {
		settlers.Go(func() {
			if httplimit.Settle(ctx, costs{"tokens": 30}) == nil {
				successes.Add(1)
			}
		})
	}
	settlers.Wait()
	if successes.Load() != 1 {
		t.Errorf("%d succeeded", successes.Load())
	}
	expectSpent(t, rdb, subjectKey, "tokens", 30)
}

func TestSettlingIsNotRepeatedAfterALostReply(t *testing.T) {
	_, rdb := startWithPolicies(t)
	rdb.AddHook(pipelineHook(func(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
		return func(ctx context.Context, cmds []redis.Cmder) error {
			err := next(ctx, cmds)
			if cmds[0].Name() == "cl.settle" {
				cmds[0].SetErr(io.EOF)
			}
			return err
		}
	}))
	ctx := contextBehind(t, rdb, "/?plan=free&tokens=10", config{Policy: byQuery()})
	expectSettling(ctx, t, costs{"tokens": 30}, "EOF")
	expectSettling(ctx, t, costs{"tokens": 30}, "sent before")
	expectSpent(t, rdb, subjectKey, "tokens", 30)
}

func TestSettlingMistakes(t *testing.T) {
	_, rdb := startWithPolicies(t)
	expectSettling(contextBehind(t, rdb, "/", config{}), t, costs{"r": 2}, "no middleware with a Policy")

	ctx := contextBehind(t, rdb, "/?plan=free&tokens=10", config{Policy: byQuery()})
	expectSettling(ctx, t, costs{"tokens": -1}, "negative cost")
	expectSettling(ctx, t, costs{"tokens": 30, "tokkens": 5}, "no policy has a rule 'tokkens'")
	expectSpent(t, rdb, subjectKey, "tokens", 30)
}

func TestARequestThatFailedOpenSettlesNothing(t *testing.T) {
	_, rdb := startWithPolicies(t)
	ctx := contextBehind(t, rdb, "/?plan=unknown", config{Policy: byQuery(), OnError: func(*http.Request, error) {}})
	expectSettling(ctx, t, costs{"tokens": 30}, "")
	if keys := rdb.DBSize(t.Context()).Val(); keys != 0 {
		t.Errorf("%d keys", keys)
	}
}

func TestSettlingUnderAnOverriddenPlan(t *testing.T) {
	_, rdb := startWithPolicies(t)
	mustDo(t, rdb, "CL.OVERRIDE", subjectKey, "POLICY", "team")
	ctx := contextBehind(t, rdb, "/?plan=free&tokens=10", config{Policy: byQuery()})
	expectSettling(ctx, t, costs{"tokens": 30, "pooled": 7}, "")
	expectSpent(t, rdb, subjectKey, "pooled", 7)
}

func TestStackedPoliciesSettleTheirOwnRules(t *testing.T) {
	_, rdb := startWithPolicies(t)
	team := &httplimit.Policy{Name: func(*http.Request) string { return "team" }, Timeout: time.Minute}
	ctx := contextBehind(t, rdb, "/?plan=free&tokens=10", config{Policy: team, Prefix: "team:"}, config{Policy: byQuery()}, config{})
	expectSettling(ctx, t, costs{"tokens": 30, "pooled": 40}, "")
	expectSpent(t, rdb, subjectKey, "tokens", 30)
	expectSpent(t, rdb, "team:policy:addr:192.0.2.1", "pooled", 40)
}

func TestOneHandlerSettlesEveryPlan(t *testing.T) {
	for _, target := range []string{"/?plan=team", "/?plan=team&tokens=10"} {
		_, rdb := startWithPolicies(t)
		ctx := contextBehind(t, rdb, target, config{Policy: byQuery()})
		expectSettling(ctx, t, costs{"tokens": 30, "pooled": 7}, "")
		expectSpent(t, rdb, subjectKey, "pooled", 7)
	}
}

func TestAMistypedSettlementCanBeCorrected(t *testing.T) {
	_, rdb := startWithPolicies(t)
	ctx := contextBehind(t, rdb, "/?plan=free&tokens=10", config{Policy: byQuery()})
	expectSettling(ctx, t, costs{"tokkens": 30}, "no policy has a rule 'tokkens'")
	expectSettling(ctx, t, costs{"tokens": 30}, "")
	expectSpent(t, rdb, subjectKey, "tokens", 30)
}

func TestAShadowThatWasLimitedIsNotRefunded(t *testing.T) {
	_, rdb := startWithPolicies(t)
	contextBehind(t, rdb, "/?plan=trial", config{Policy: byQuery()})
	ctx := contextBehind(t, rdb, "/?plan=trial", config{Policy: byQuery()})
	expectSettling(ctx, t, costs{"stricter": 0}, "")
	expectSpent(t, rdb, subjectKey, "stricter", 1)
}
