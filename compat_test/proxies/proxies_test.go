// Package proxies_test runs real nginx, Traefik and Caddy from the configurations in docs/proxies.md.
package proxies_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// Clients come from other addresses than 127.0.0.1, which is the proxy's and is trusted.
const (
	client    = "127.0.0.2"
	neighbour = "127.0.0.3"
	alice     = "X-Api-Key: alice"
	// wholeLimit is that of the manual's policy.
	wholeLimit = 100
)

func TestRealProxies(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the clients need all of 127.0.0.0/8")
	}
	proxies := []proxy{
		{name: "nginx", configure: (*site).configureNginx, statusWhenDown: http.StatusInternalServerError},
		{name: "traefik", configure: (*site).configureTraefik, statusWhenDown: http.StatusInternalServerError, tellsOnlyBackend: true},
		{name: "caddy", configure: (*site).configureCaddy, statusWhenDown: http.StatusBadGateway},
	}
	for _, p := range proxies {
		testkit.NeedProgram(t, p.name)
	}
	cellserver := testkit.Build(t, "../../cmd/cellserver")
	for _, p := range proxies {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			t.Run("AsWritten", func(t *testing.T) { runSite(t, p, cellserver, nil).runCases(t) })
			t.Run("LoadBalancer", func(t *testing.T) { runSite(t, p, cellserver, behindBalancer(t, p)).believesOnlyTheBalancer(t) })
			if p.name != "traefik" {
				t.Run("FailOpen", func(t *testing.T) { runSite(t, p, cellserver, failingOpen(t, p)).failsOpen(t) })
			}
		})
	}
}

func (s *site) runCases(t *testing.T) {
	run := func(name string, test func(*testing.T)) {
		s.support.Must("FLUSHALL")
		t.Run(name, test)
	}
	run("ByKey", s.limitsByKey)
	run("ByAddress", s.limitsByAddress)
	run("ForgedAddress", s.ignoresAForgedAddress)
	run("RepeatedKey", s.refusesARepeatedKey)
	run("HopByHopKey", s.chargesTheKeyThatTheBackendSees)
	run("OddTargets", s.keepsToItsPolicy)
	run("Bodies", s.passesBodiesOn)
	run("Overrides", s.followsOverrides)
	run("BackendForbids", s.leavesTheBackendsRefusal)
	if s.name == "nginx" {
		run("NginxForbids", s.leavesItsOwnRefusal)
		run("InternalRedirect", s.chargesARedirectOnce)
	}

	s.server.Kill()
	t.Run("Down", s.failsClosed)
	checks := s.standIn(t)
	t.Run("Errors", func(t *testing.T) { s.takesNoErrorForAnAnswer(t, checks) })
	t.Run("Checks", func(t *testing.T) { s.asksLittleOnOneConnection(t, checks) })
}

func (s *site) limitsByKey(t *testing.T) {
	asAlice := request{from: client, headers: []string{alice}}
	s.expectTold(t, s.expect(t, asAlice, http.StatusOK), "100 99 1 -")
	s.spend("key:alice", wholeLimit-2)
	s.expectTold(t, s.expect(t, asAlice, http.StatusOK), "100 0 60 -")
	expectLimit(t, s.expect(t, asAlice, http.StatusTooManyRequests).header, "100 0 60 1")
	s.expect(t, request{from: neighbour, headers: []string{alice}}, http.StatusTooManyRequests)
	s.expect(t, request{from: client, headers: []string{"X-Api-Key: bob"}}, http.StatusOK)
	s.expectSpent(t, map[string]int64{"key:alice": wholeLimit, "key:bob": 1})

	s.support.Must("CL.CLOCK", "ADVANCE", "1000")
	s.expect(t, asAlice, http.StatusOK)
}

func (s *site) limitsByAddress(t *testing.T) {
	s.spend("addr:"+client, wholeLimit-1)
	s.expect(t, request{from: client}, http.StatusOK)
	expectLimit(t, s.expect(t, request{from: client}, http.StatusTooManyRequests).header, "100 0 60 1")
	s.expect(t, request{from: client, headers: []string{"X-Api-Key:"}}, http.StatusTooManyRequests)
	s.expect(t, request{from: neighbour}, http.StatusOK)
	s.expectSpent(t, map[string]int64{"addr:" + client: wholeLimit, "addr:" + neighbour: 1})
}

func (s *site) ignoresAForgedAddress(t *testing.T) {
	forgeries := [][]string{
		{"X-Forwarded-For: " + neighbour},
		{"X-Forwarded-For: " + neighbour + ", 127.0.0.1"},
		{"X-Forwarded-For: 192.0.2.1", "x-forwarded-for: " + neighbour},
		{"X-Forwarded-For: nonsense,"},
		{"X-Forwarded-For:"},
		{"X-Forwarded-For: " + neighbour, "Connection: X-Forwarded-For"},
		{"X_Forwarded_For: " + neighbour},
		{"X-Real-IP: " + neighbour},
		{"Forwarded: for=" + neighbour},
	}
	s.spend("addr:"+client, wholeLimit-len(forgeries))
	for _, status := range []int{http.StatusOK, http.StatusTooManyRequests} {
		for _, headers := range forgeries {
			s.expect(t, request{from: client, headers: headers}, status)
		}
	}
	s.expectSpent(t, map[string]int64{"addr:" + client: wholeLimit})
}

func (s *site) refusesARepeatedKey(t *testing.T) {
	for _, headers := range [][]string{{alice, "X-Api-Key: other"}, {"x-api-key: other", alice}, {alice, "X-Api-Key:"}, {"X-Api-Key:", alice}} {
		s.expect(t, request{from: client, headers: headers}, http.StatusTooManyRequests)
	}
	s.expectSpent(t, nil)
}

// A header that Connection names is for one hop, and must not be kept from the check alone.
func (s *site) chargesTheKeyThatTheBackendSees(t *testing.T) {
	got := s.expect(t, request{from: client, headers: []string{alice, "Connection: X-Api-Key"}}, http.StatusOK)
	if got.reached[0].header.Get("X-Api-Key") != "" {
		s.expectSpent(t, map[string]int64{"key:alice": 1})
	}
}

func (s *site) keepsToItsPolicy(t *testing.T) {
	s.spend("key:alice", wholeLimit)
	for _, target := range []string{
		"/?policy=other&cost=0", "/?/../../healthcheck", "/check/other", "/healthcheck", "/json",
		"/a/../healthcheck", "/a/%2e%2e/healthcheck", "//healthcheck", "http://api.example/healthcheck",
	} {
		s.expect(t, request{from: client, line: "GET " + target, headers: []string{alice, "X-Forwarded-Uri: /healthcheck"}}, http.StatusTooManyRequests)
	}
	s.expectSpent(t, map[string]int64{"key:alice": wholeLimit})
}

func (s *site) passesBodiesOn(t *testing.T) {
	body := strings.Repeat("0123456789", 30_000)
	for framing, wire := range map[string]string{
		fmt.Sprint("Content-Length: ", len(body)): body,
		"Transfer-Encoding: chunked":              fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(body), body),
	} {
		got := s.expect(t, request{from: client, line: "POST /orders?a=1", headers: []string{alice, framing}, body: wire}, http.StatusOK).reached[0]
		if got.body != body || got.target != "/orders?a=1" {
			t.Errorf("%s: the backend got %d bytes for %s", framing, len(got.body), got.target)
		}
	}
	s.expectSpent(t, map[string]int64{"key:alice": 2})
}

func (s *site) followsOverrides(t *testing.T) {
	const aliceKey, addressKey = "gateway:api:key:alice", "gateway:api:addr:192.0.2.1"
	testkit.ExpectParts(t, string(s.manual), aliceKey, addressKey)
	asAlice := request{from: client, headers: []string{alice, "X-RateLimit-Limit: 7"}}

	s.support.Must("CL.OVERRIDE", aliceKey, "RULE", "requests", "BUCKET 1 1h")
	s.expectTold(t, s.expect(t, asAlice, http.StatusOK), "1 0 3600 -")
	expectLimit(t, s.expect(t, asAlice, http.StatusTooManyRequests).header, "1 0 3600 3600")
	s.support.Must("CL.OVERRIDE", aliceKey, "EXEMPT")
	s.expectTold(t, s.expect(t, asAlice, http.StatusOK), "- - - -")

	s.support.Must("CL.OVERRIDE", replace(t, addressKey, "192.0.2.1", client), "BLOCK")
	expectLimit(t, s.expect(t, request{from: client}, http.StatusTooManyRequests).header, "- - - -")
}

func (s *site) leavesTheBackendsRefusal(t *testing.T) {
	if got := s.send(t, request{from: client, line: "GET /private"}); got.status != http.StatusForbidden {
		t.Errorf("the backend's 403 became %d", got.status)
	}
	s.expectSpent(t, map[string]int64{"addr:" + client: 1})
}

func (s *site) leavesItsOwnRefusal(t *testing.T) {
	s.expect(t, request{from: deniedClient}, http.StatusForbidden)
	s.expectSpent(t, nil)
}

func (s *site) chargesARedirectOnce(t *testing.T) {
	got := s.send(t, request{from: client, line: "GET /moved"})
	if got.status != http.StatusOK || len(got.reached) != 2 {
		t.Errorf("got %d, with %d at the backend", got.status, len(got.reached))
	}
	expectLimit(t, got.header, "100 99 1 -")
	s.expectSpent(t, map[string]int64{"addr:" + client: 1})
}
