package gateway

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/limit"
)

const minuteAsJSON = `{"domain": "d", "descriptors": [{"entries": [{"key": "minute", "value": "v"}]}]}`

func (f *fixture) health() grpc_health_v1.HealthClient {
	return grpc_health_v1.NewHealthClient(f.dial(grpc.WithTransportCredentials(insecure.NewCredentials())))
}

func (f *fixture) expectHealth(want bool) {
	f.Helper()
	status, _, text := f.send(http.MethodGet, "/healthcheck", "")
	if (status == http.StatusOK) != want || (text == "OK") != want {
		f.Errorf("/healthcheck gives %d %s", status, text)
	}
	for _, name := range []string{"", "ratelimit"} {
		response, err := f.health().Check(f.Context(), &grpc_health_v1.HealthCheckRequest{Service: name})
		if err != nil || (response.Status == grpc_health_v1.HealthCheckResponse_SERVING) != want {
			f.Errorf("the health of %q is %v, %v", name, response, err)
		}
	}
}

func TestAFailureToDecideIsAnError(t *testing.T) {
	for cause, test := range map[string]struct {
		commands []string
		healthy  bool
	}{
		"readonly":   {[]string{"REPLICAOF 127.0.0.1 " + testkit.LastingPort(t)}, false},
		"noreplicas": {[]string{"CONFIG SET min-replicas-to-write 1"}, false},
		"oom":        {[]string{"SET k v", "CONFIG SET maxmemory 1"}, true},
		"wrongtype":  {[]string{"SADD ratelimit:d:minute:minute=v m", "SADD gateway:api:key:secret m"}, true},
	} {
		t.Run(cause, func(t *testing.T) {
			f := startWithLimits(t)
			f.expectHealth(true)
			for _, command := range test.commands {
				f.redis.Must(strings.Fields(command)...)
			}
			f.expectHealth(test.healthy)
			f.ask("Unavailable", of("free"), of("minute"))
			jsonStatus, _, _ := f.send(http.MethodPost, "/json", minuteAsJSON)
			checkStatus, _, text := f.send(http.MethodGet, "/check/api", "", "X-Api-Key: secret")
			if jsonStatus != http.StatusServiceUnavailable || checkStatus != http.StatusServiceUnavailable || strings.Contains(text, "secret") {
				t.Errorf("got %d, and %d %s", jsonStatus, checkStatus, text)
			}
			for _, route := range f.Overview().Routes {
				if route.Failed != 1 || route.Allowed != 0 {
					t.Errorf("counted as %+v", route)
				}
			}
			if failed := f.engine.FailedDecisions(); failed[cause] != 3 {
				t.Errorf("counted as %v", failed)
			}
			testkit.ExpectParts(t, f.logged.String(), "cannot decide a proxy's request", strings.ToUpper(cause))
		})
	}
}

func TestWithoutFilesNothingIsAllowed(t *testing.T) {
	f := start(t)
	f.ask("Unavailable", of("minute"))
	response, err := f.health().Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: "ratelimit"})
	if response.GetStatus() != grpc_health_v1.HealthCheckResponse_NOT_SERVING {
		t.Errorf("its health is %v, %v", response, err)
	}
}

func TestAFailureThatCannotChangeTheAnswerIsNoError(t *testing.T) {
	for _, charges := range []string{"yes", "no"} {
		f := startWithLimits(t, "--ratelimit-charge-refusals", charges)
		f.ask("OK; OK 0/1 HOUR 3590; OK 4/5 MINUTE 50; OK 0/1 MINUTE 50", of("hour"), of("minute"), of("cheap"))
		for _, key := range []string{"second:second", "minute:shadow", "minute:dear"} {
			f.redis.Must("SADD", "ratelimit:d:"+key+"=v", "m")
		}
		f.ask("OVER; UNKNOWN 0; OVER 0/1 HOUR 3590", of("second"), of("hour"))
		f.ask("OK; UNKNOWN 0; OK 3/5 MINUTE 50", of("shadow"), of("minute"))
		f.ask("Unavailable", of("cheap"), of("dear"))
		f.redis.Must("CONFIG", "SET", "ratelimit-shadow-mode", "yes")
		f.ask("OK; UNKNOWN 0", of("second"))
		testkit.ExpectParts(t, f.logged.String(), "cannot decide a proxy's request")
	}
}

func TestAClientThatLeavesAtOnceIsNoFailure(t *testing.T) {
	f := start(t)
	f.decide = tellingWithdrawals(func(ctx context.Context, _ []limit.Question) error {
		<-ctx.Done()
		return errors.New("no answer")
	})
	synctest.Test(t, func(t *testing.T) {
		for failed, patience := range []time.Duration{time.Millisecond, 2 * time.Second} {
			ctx, leave := context.WithCancel(t.Context())
			time.AfterFunc(patience, leave)
			recorder := httptest.NewRecorder()
			f.routeHTTP(recorder, httptest.NewRequestWithContext(ctx, http.MethodGet, "/check/site", nil))
			if got := f.Overview().Routes[0].Failed; got != int64(failed) || recorder.Code != http.StatusServiceUnavailable {
				t.Errorf("after %v: status %d, and %d failures", patience, recorder.Code, got)
			}
		}
	})
}

func TestASilentClientDoesNotHoldUpTheEnd(t *testing.T) {
	f := start(t)
	silent := f.connectSilently(f.rpc, 1)
	_, err := silent.Read(make([]byte, 1)) // the server's own greeting
	f.check(err)
	f.stopServer()
	if open := f.Overview().Connections; open != 1 {
		t.Errorf("the server has waited for its handshake to time out")
	}
}

func TestHealthCanBeWatched(t *testing.T) {
	f := startWithLimits(t)
	if _, err := f.health().Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: "other"}); grpcstatus.Code(err) != codes.NotFound {
		t.Errorf("an unknown service: %v", err)
	}
	watch, err := f.health().Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: "ratelimit"})
	f.check(err)
	for _, want := range []string{"SERVING", "NOT_SERVING"} {
		if response, err := watch.Recv(); err != nil || response.Status.String() != want {
			t.Fatalf("got %v, %v, want %s", response, err, want)
		}
		f.redis.Must("CONFIG", "SET", "min-replicas-to-write", "1")
	}
}
