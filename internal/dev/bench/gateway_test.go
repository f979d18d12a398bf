//go:build linux

package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
)

// generatorFor serves on loopback until the test ends, and connects to that.
func generatorFor(t *testing.T, serve func(net.Listener) error, stop func()) *generator {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = serve(listener) }() // until it is stopped
	t.Cleanup(stop)
	g, err := newGenerator(netip.MustParseAddrPort(listener.Addr().String()), 2)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.close)
	return g
}

type serviceFunc func(*rls.RateLimitRequest) (*rls.RateLimitResponse, error)

func (f serviceFunc) ShouldRateLimit(_ context.Context, request *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
	return f(request)
}

func generatorForService(t *testing.T, service serviceFunc) *generator {
	server := newGRPCFloor(service)
	return generatorFor(t, server.Serve, server.Stop)
}

func answerWith(code rls.RateLimitResponse_Code, limit uint32) *rls.RateLimitResponse {
	status := &rls.RateLimitResponse_DescriptorStatus{Code: code, CurrentLimit: &rls.RateLimitResponse_RateLimit{RequestsPerUnit: limit}}
	return &rls.RateLimitResponse{OverallCode: code, Statuses: []*rls.RateLimitResponse_DescriptorStatus{status}}
}

func onNewKeys(r request, callers, count int) load {
	nextKey, _ := workload{}.keyOrder(1)
	return load{r, nextKey, pace{pipeline: callers, rolling: true}, count, time.Minute}
}

func TestGRPCCallsCarryTheirKeysOverSeveralLoads(t *testing.T) {
	var values sync.Map
	var distinct atomic.Int64
	g := generatorForService(t, func(request *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
		if _, known := values.LoadOrStore(request.Descriptors[0].Entries[0].Value, nil); !known {
			distinct.Add(1)
		}
		return answerWith(rls.RateLimitResponse_OK, gatewayLimit), nil
	})
	l := onNewKeys(grpcRequest(gatewayLimit), 16, 501)
	for range 2 {
		if seen, err := g.run(l); err != nil || seen.requests != l.count || seen.latency.total != l.count {
			t.Fatalf("got %v, %v", seen, err)
		}
	}
	if _, found := values.Load("benchmark:id:00001001"); !found || distinct.Load() != 1002 {
		t.Errorf("%d values, and the last: %v", distinct.Load(), found)
	}
}

func TestASlowCallHoldsUpOnlyItsCaller(t *testing.T) {
	lastCame := make(chan struct{})
	g := generatorForService(t, func(request *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
		switch request.Descriptors[0].Entries[0].Value {
		case "benchmark:id:00000000", "benchmark:id:00000002": // the first of each connection
			<-lastCame
		case "benchmark:id:00000019":
			close(lastCame)
		}
		return answerWith(rls.RateLimitResponse_OK, 0), nil
	})
	if _, err := g.run(onNewKeys(grpcRequest(0), 2, 20)); err != nil {
		t.Error(err)
	}
}

func TestWrongGRPCAnswersAreCaught(t *testing.T) {
	for _, test := range []struct {
		response *rls.RateLimitResponse
		err      error
		want     string
	}{
		{response: answerWith(rls.RateLimitResponse_OVER_LIMIT, gatewayLimit), want: "OVER_LIMIT"},
		{response: answerWith(rls.RateLimitResponse_OK, 0), want: "a limit of 1000000"},
		{response: &rls.RateLimitResponse{OverallCode: rls.RateLimitResponse_OK}, want: "want one OK"},
		{err: errors.New("no files"), want: "no files"},
	} {
		g := generatorForService(t, func(*rls.RateLimitRequest) (*rls.RateLimitResponse, error) { return test.response, test.err })
		if _, err := g.run(onNewKeys(grpcRequest(gatewayLimit), 1, 1)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestChecksCarryTheirKeyAndAnEmptyReplyIsNoDecision(t *testing.T) {
	var asked atomic.Value
	server := newHTTPFloor()
	empty := server.Handler
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.URL.Path + " " + r.Header.Get("X-Api-Key"))
		empty.ServeHTTP(w, r)
	})
	g := generatorFor(t, server.Serve, func() { server.Close() })
	if _, err := g.run(onNewKeys(checkRequest(emptyReply), 1, 1)); err != nil || asked.Load() != "/check/api benchmark:id:00000000" {
		t.Errorf("asked for %q: %v", asked.Load(), err)
	}
	if _, err := g.run(onNewKeys(checkRequest(allowedReply), 1, 1)); err == nil || !strings.Contains(err.Error(), "wrong reply") {
		t.Errorf("got %v", err)
	}
}
