package gateway

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/overview"
)

// expect takes the status, and those of the limit, remaining, reset and retry headers that are there.
func (f *fixture) expect(want, path string, headers ...string) {
	f.Helper()
	status, header, text := f.send(http.MethodGet, path, "", headers...)
	if got := summary(status, header); got != want {
		f.Errorf("%s %.80q: got %s, want %s: %s", path, headers, got, want, text)
	}
}

func summary(status int, header http.Header) string {
	got := fmt.Sprint(status)
	for _, name := range []string{"X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset"} {
		if value := header.Get(name); value != "" {
			got += " " + value
		}
	}
	if value := header.Get("Retry-After"); value != "" {
		got += " retry " + value
	}
	return got
}

func TestCheckSpendsTheSubjectsLimit(t *testing.T) {
	f := start(t)
	f.expect("200 2 1 50", "/check/api", "X-Api-Key: a")
	f.expect("200 2 0 50", "/check/api?policy=site&cost=0", "x-api-key: a", "X-Api-Key: a")
	f.expect("429 2 0 50 retry 50", "/check/api", "X-Api-Key: a")
	f.expect("200 2 1 50", "/check/api", "X-Api-Key: b")
	f.expect("200 2 1 50", "/check/api")
	f.expect("200 2 0 50", "/check/api", "X-Api-Key: ")
	f.expect("200 2 1 50", "/check/site", "X-Api-Key: a")
	f.expect("200 2 1 50", "/check/hosts")
	f.expectKeys("gateway:api:key:a", "gateway:api:key:b", "gateway:api:addr:127.0.0.1", "gateway:site:addr:127.0.0.1", "gateway:hosts:key:"+f.http.Addr().String())

	f.redis.Must("CONFIG", "SET", "gateway-refusal-status", "403")
	f.check(f.clock.Advance(49499 * time.Millisecond))
	f.expect("403 2 0 1 retry 1", "/check/api", "X-Api-Key: a")
	f.check(f.clock.Advance(time.Millisecond))
	f.expect("200 2 1 60", "/check/api", "X-Api-Key: a")

	if got, want := f.Overview().Routes[0], (overview.Route{Name: "check", Allowed: 8, Refused: 2}); got != want {
		t.Errorf("counted as %+v", got)
	}
	shown := f.engine.Overview(false)
	if api := shown.PolicyFile.Policies[0]; api.Allowed != 6 || api.Refused != 2 || shown.Top[0].Key != "gateway:api:key:a" {
		t.Errorf("shown as %+v and %+v", api, shown.Top)
	}
}

func TestCheckTakesAnyMethodAndIgnoresTheBody(t *testing.T) {
	f := start(t)
	for i, method := range []string{"POST", "HEAD", "PUT", "OPTIONS", "PURGE"} {
		if status, header, _ := f.send(method, "/check/smooth", strings.Repeat("x", i*100_000)); summary(status, header) != fmt.Sprint("200 10 ", 9-i, 6*(i+1)) {
			t.Errorf("%s: %s", method, summary(status, header))
		}
	}
	// nginx announces a body that it does not send, unless it is told not to.
	conn, err := net.Dial("tcp", f.http.Addr().String())
	f.check(err)
	defer conn.Close()
	f.check(conn.SetDeadline(time.Now().Add(readTimeout / 2)))
	fmt.Fprint(conn, "GET /check/smooth HTTP/1.1\r\nHost: h\r\nContent-Length: 5\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	f.check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !response.Close {
		t.Errorf("got %+v", response)
	}
}

func TestCheckChargesNothingForABadRequest(t *testing.T) {
	f := start(t)
	for _, path := range []string{"/check/none", "/check/", "/check", "/check/API", "/check/api/", "/check/site/../api", "//check/api", "/"} {
		f.expect("404", path)
	}
	f.expect("431", "/check/api", "X-Api-Key: "+strings.Repeat("k", 2*maxHeaderBytes))
	f.expect("429", "/check/api", "X-Api-Key: real", "X-Api-Key: invented")
	status, _, text := f.send(http.MethodGet, "/check/jobs", "")
	testkit.ExpectParts(t, fmt.Sprint(status, " ", text), "400", "CONCURRENT", "lease")
	if keys := f.redis.Must("DBSIZE").Int; keys != 0 {
		t.Errorf("%d keys", keys)
	}
}

func TestSubjectsCannotCollide(t *testing.T) {
	f := start(t)
	long := strings.Repeat("k", 60_000)
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(long)))
	f.expect("200 2 1 50", "/check/api")
	f.expect("200 2 1 50", "/check/api:key:x", "X-Api-Key: y")
	for _, key := range []string{long, digest, "127.0.0.1", "x:key:y", "\xff{a} b"} {
		f.expect("200 2 1 50", "/check/api", "X-Api-Key: "+key)
	}
	f.expectKeys("gateway:api:addr:127.0.0.1", "gateway:api%3Akey%3Ax:key:y", "gateway:api:sha256:"+digest,
		"gateway:api:key:"+digest, "gateway:api:key:127.0.0.1", "gateway:api:key:x:key:y", "gateway:api:key:\xff{a} b")
}

func TestTheAddressIsTakenOnlyFromTrustedProxies(t *testing.T) {
	f := start(t)
	for _, test := range []struct{ setting, value, header, want string }{
		{"gateway-trusted-proxies", "", "X-Forwarded-For: 192.0.2.1", "127.0.0.1"},
		{"gateway-trusted-proxies", "127.0.0.1, 10.0.0.0/8", "X-Forwarded-For: 198.51.100.9, 192.0.2.1, 10.1.1.1", "192.0.2.1"},
		{"gateway-ipv6-bits", "48", "X-Forwarded-For: 2001:db8:1:2::3", "2001:db8:1::/48"},
		{"gateway-nat64-prefixes", "2001:db8::/96", "X-Forwarded-For: 2001:db8::192.0.2.7", "192.0.2.7"},
		{"gateway-forwarded-header", "x-real-ip", "X-Forwarded-For: 192.0.2.1", "127.0.0.1"},
		{"gateway-forwarded-header", "x-real-ip", "X-Real-IP: 192.0.2.2", "192.0.2.2"},
	} {
		f.redis.Must("FLUSHALL")
		f.redis.Must("CONFIG", "SET", test.setting, test.value)
		f.expect("200 2 1 50", "/check/site", test.header)
		f.expectKeys("gateway:site:addr:" + test.want)
	}
}

func TestOverridesApplyToACheck(t *testing.T) {
	f := start(t)
	const key = "gateway:api:key:a"
	for _, test := range []struct {
		override []string
		want     string
	}{
		{[]string{"BLOCK"}, "429"},
		{[]string{"BLOCK", "PX", "1500"}, "429 retry 2"},
		{[]string{"EXEMPT"}, "200"},
		{[]string{"POLICY", "smooth"}, "200 10 9 6"},
		{[]string{"RULE", "requests", "FIXED 5 1m"}, "200 5 4 50"},
		{[]string{"POLICY", "jobs"}, "503"},
	} {
		f.redis.Must("DEL", key)
		f.redis.Must(append([]string{"CL.OVERRIDE", key}, test.override...)...)
		f.expect(test.want, "/check/api", "X-Api-Key: a")
	}
}

func TestAShadowIsNotDescribed(t *testing.T) {
	f := start(t)
	f.expect("200", "/check/trial")
	f.expect("200", "/check/trial")
	if shown := f.engine.Overview(false); shown.ShadowRefused != 1 {
		t.Errorf("%d counted", shown.ShadowRefused)
	}
}

func TestACheckWaitsItsTurnOnlySoLong(t *testing.T) {
	f := start(t)
	synctest.Test(t, func(t *testing.T) {
		ask := func(ctx context.Context, want string, wait time.Duration) {
			t.Helper()
			began, recorder := time.Now(), httptest.NewRecorder()
			f.routeHTTP(recorder, httptest.NewRequestWithContext(ctx, http.MethodGet, "/check/queue", nil))
			got := strings.TrimSpace(fmt.Sprint(recorder.Code, " ", recorder.Header().Get("Retry-After")))
			if got != want || time.Since(began) != wait {
				t.Errorf("got %s after %v, want %s after %v", got, time.Since(began), want, wait)
			}
		}
		ask(t.Context(), "200", 0)
		ask(t.Context(), "200", 6*time.Second)
		ask(t.Context(), "429 2", 0)
		f.check(f.clock.Advance(2 * time.Second))

		f.sleepers.Store(f.doorman.room / 2)
		ask(t.Context(), "429 10", 0)
		f.sleepers.Store(0)

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		ask(impatient, "503", time.Second)
	})
	if got := f.Overview().Routes[0]; got.Failed != 0 {
		t.Errorf("a client that leaves is counted as %+v", got)
	}
}
