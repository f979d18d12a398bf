package clients_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/httplimit"
)

// A limitedSite serves a request of the user with that tag. The error is what OnError was told.
type limitedSite func(tag int) (*httptest.ResponseRecorder, error)

type (
	tagInContext   struct{}
	errorInContext struct{}
)

// newLimitedSite has two rules, so that each command has two keys. The second rule's hash tag is so much further on.
func newLimitedSite(t *testing.T, client *redis.ClusterClient, purpose string, capacity int64, tagsApart int) limitedSite {
	rule := func(name string, offset int) httplimit.Rule {
		key := func(r *http.Request, _ string) string {
			return keyOf(r.Context().Value(tagInContext{}).(int)+offset, "httplimit", purpose)
		}
		return httplimit.Rule{Name: name, Count: 1, Period: time.Hour, Capacity: capacity, Key: key}
	}
	middleware, err := httplimit.New(client, httplimit.Config{
		Rules:    []httplimit.Rule{rule("first", 0), rule("second", tagsApart)},
		FailMode: httplimit.FailClosed,
		OnError:  func(r *http.Request, err error) { *r.Context().Value(errorInContext{}).(*error) = err },
	})
	check(t, err)
	handler := middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	return func(tag int) (response *httptest.ResponseRecorder, err error) {
		ctx := context.WithValue(t.Context(), tagInContext{}, tag)
		ctx = context.WithValue(ctx, errorInContext{}, &err)
		response = httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
		return response, err
	}
}

// newHTTPLimitApplication has a client of its own, so that no other command finds a new primary for it.
func newHTTPLimitApplication(t *testing.T, addrs []string) *application {
	client := newGoRedisCluster(t, addrs)
	roomy, strict := newLimitedSite(t, client, "load", plenty, 0), newLimitedSite(t, client, "once", 1, 0)
	a := &application{clusterLibrary: clusterLibrary{name: "httplimit"}}
	a.addLane("request", func(tag int) ([]int64, error) {
		response, err := roomy(tag)
		if err != nil {
			return nil, err
		}
		remaining, err := strconv.ParseInt(response.Header().Get("X-RateLimit-Remaining"), 10, 64)
		return []int64{plenty - remaining}, err
	})
	a.spendOnce = func(tag int) (bool, error) {
		response, err := strict(tag)
		return response.Code == http.StatusOK, err
	}
	return a
}

// expectKeysApartRefused wants keys on one node refused by that node, and keys on two by httplimit.
func expectKeysApartRefused(t *testing.T, addrs []string) {
	t.Helper()
	site := newLimitedSite(t, newGoRedisCluster(t, addrs), "apart", plenty, 1)
	byNode := 0
	for tag := range tags {
		response, err := site(tag)
		told := fmt.Sprint(err)
		if response.Code != http.StatusServiceUnavailable || !strings.Contains(told, "give them one hash tag") {
			t.Errorf("keys apart, tag %d: status %d, and OnError was told %s", tag, response.Code, told)
		}
		if strings.Contains(told, "CROSSSLOT") {
			byNode++
		}
	}
	if byNode == 0 || byNode == tags {
		t.Errorf("%d of %d requests with keys apart got CROSSSLOT, want some", byNode, tags)
	}
}
