package httplimit_test

import (
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/client"
	"github.com/cellserver/cellserver/httplimit"
)

// subjectKey is where a policy counts the requests of get.
const subjectKey = "httplimit:policy:addr:192.0.2.1"

func startWithPolicies(t *testing.T) (*celltest.Server, *redis.Client) {
	srv, rdb := start(t, "--policy-file", "testdata/policies.yaml")
	srv.SetTime(srv.Now().Truncate(time.Hour).Add(time.Hour))
	return srv, rdb
}

// byQuery takes the plan, the key and the cost in tokens from a query such as "?plan=free&user=a&tokens=5".
func byQuery() *httplimit.Policy {
	return &httplimit.Policy{
		Name:    func(r *http.Request) string { return r.FormValue("plan") },
		Key:     func(r *http.Request, _ string) string { return r.FormValue("user") },
		Costs:   func(r *http.Request) map[string]int64 { return tokensIn(r, "tokens") },
		Timeout: time.Minute,
	}
}

func tokensIn(r *http.Request, parameter string) map[string]int64 {
	n, err := strconv.ParseInt(r.FormValue(parameter), 10, 64)
	if err != nil {
		return nil
	}
	return map[string]int64{"tokens": n}
}

func mustDo(t *testing.T, rdb *redis.Client, args ...any) {
	t.Helper()
	if err := rdb.Do(t.Context(), args...).Err(); err != nil {
		t.Fatal(err)
	}
}

func TestPlanKeyAndCostsFollowTheRequest(t *testing.T) {
	_, rdb := startWithPolicies(t)
	h := build(t, rdb, config{Policy: byQuery()})
	expect(t, h, get("/?plan=free&user=a&tokens=60"), "204 3 2 60", "429 100 40 60 60")
	expect(t, h, get("/?plan=free&user=a&tokens=39"), "204 3 1 60")
	expect(t, h, get("/?plan=pro&user=a"), "204 30 27 60")
	expect(t, h, get("/?plan=free"), "204 3 2 60")
	keys := rdb.Keys(t.Context(), "*").Val()
	slices.Sort(keys)
	if !slices.Equal(keys, []string{subjectKey, "httplimit:policy:key:a"}) {
		t.Errorf("keys %q", keys)
	}
}

func TestNoCostEscapesAPolicy(t *testing.T) {
	_, rdb := startWithPolicies(t)
	var errs []error
	h := build(t, rdb, config{Policy: byQuery(), OnError: func(_ *http.Request, err error) { errs = append(errs, err) }})
	huge := strconv.FormatInt(math.MaxInt64, 10)
	expect(t, h, get("/?plan=free&tokens="+huge), "429 100 100 0")
	expect(t, h, get("/?plan=bucket&user=b&tokens="+huge), "429 60 60 0")
	expect(t, h, get("/?plan=free&tokens=-1"), "400")
	if len(errs) != 1 || !strings.Contains(errs[0].Error(), "negative cost") {
		t.Errorf("errors %v", errs)
	}
}

func TestHeaderRule(t *testing.T) {
	_, rdb := startWithPolicies(t)
	policy := byQuery()
	policy.HeaderRule = "tokens"
	h := build(t, rdb, config{Policy: policy})
	expect(t, h, get("/?plan=free&tokens=10"), "204 100 90 60", "204 100 80 60", "204 100 70 60", "429 3 0 60 60")
	expect(t, h, get("/?plan=team&user=a"), "204 500 499 60")
}

func TestAShadowsRefusalIsNotInTheHeaders(t *testing.T) {
	for _, headerRule := range []string{"", "stricter", "requests"} {
		_, rdb := startWithPolicies(t)
		policy := byQuery()
		policy.HeaderRule = headerRule
		h := build(t, rdb, config{Policy: policy})
		answer(h, get("/?plan=trial")) // spends the shadow
		expect(t, h, get("/?plan=trial"), "204 3 1 60", "204 3 0 60", "429 3 0 60 60")
	}
}

func TestAShadowIsNotTakenForTheRuleThatRefusesAsLong(t *testing.T) {
	for headerRule, refusal := range map[string]string{"": "429    60", "requests": "429 2 0 60 60"} {
		_, rdb := startWithPolicies(t)
		policy := byQuery()
		policy.HeaderRule = headerRule
		h := build(t, rdb, config{Policy: policy})
		answer(h, get("/?plan=tied")) // spends the shadow
		expect(t, h, get("/?plan=tied"), "204 2 0 60", refusal)
	}
}

func TestABlockDescribesNoRule(t *testing.T) {
	_, rdb := startWithPolicies(t)
	h := wrap(t, rdb, config{}, build(t, rdb, config{Policy: byQuery()}).ServeHTTP)
	mustDo(t, rdb, "CL.OVERRIDE", subjectKey, "BLOCK", "PX", 90000)
	expect(t, h, get("/?plan=free"), "429    90")
	mustDo(t, rdb, "CL.OVERRIDE", subjectKey, "BLOCK")
	expect(t, h, get("/?plan=free"), "429")
}

func TestAnUnknownPlanIsAFailure(t *testing.T) {
	_, rdb := startWithPolicies(t)
	for mode, want := range map[httplimit.FailMode]string{httplimit.FailOpen: "204", httplimit.FailClosed: "503"} {
		var errs []error
		h := build(t, rdb, config{Policy: byQuery(), FailMode: mode,
			OnError: func(_ *http.Request, err error) { errs = append(errs, err) }})
		expect(t, h, get("/?plan=gold%0Aplated"), want)
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), "gold") || strings.Contains(errs[0].Error(), "\n") {
			t.Errorf("errors %q", errs)
		}
	}
}

func TestAPolicyNeedsAWholeClient(t *testing.T) {
	_, err := httplimit.New(clientFunc(nil), config{Policy: byQuery(), FailMode: httplimit.FailOpen})
	if err == nil || !strings.Contains(err.Error(), "UniversalClient") {
		t.Errorf("got %v", err)
	}
}

// dialDeadHost gets no answer, like a dial to a machine that is switched off.
func dialDeadHost(ctx context.Context, _, _ string) (net.Conn, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestADeadHostHoldsARequestOnlyBriefly(t *testing.T) {
	const timeout = 100 * time.Millisecond
	policy := byQuery()
	policy.Timeout = 0
	for name, c := range map[string]struct {
		options *redis.Options
		policy  *httplimit.Policy
	}{
		"rules, with the manual's options": {
			options: &redis.Options{DialTimeout: timeout, DialerRetries: 1, PoolTimeout: timeout, ReadTimeout: timeout}},
		"a policy, with any options": {options: &redis.Options{}, policy: policy},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c.options.Addr = "127.0.0.1:1" // go-redis would look a name up, which a bubble does not allow
				c.options.Dialer = dialDeadHost
				rdb := redis.NewClient(c.options)
				defer time.Sleep(time.Minute) // for go-redis to give up its dials
				defer rdb.Close()
				var failure error
				h := build(t, rdb, config{Policy: c.policy, FailMode: httplimit.FailClosed,
					OnError: func(_ *http.Request, err error) { failure = err }})
				began := time.Now()
				expect(t, h, get("/?plan=free"), "503")
				if waited := time.Since(began); waited != timeout {
					t.Errorf("waited %v", waited)
				}
				if failure == nil || c.policy != nil && !errors.Is(failure, client.ErrUnavailable) {
					t.Errorf("OnError got %v", failure)
				}
			})
		})
	}
}
