package proxies_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const balancer, balancers = "127.0.9.1", "127.0.9.0/24"

func behindBalancer(t *testing.T, p proxy) additions {
	lines := func(index int) string {
		return replace(t, readManual(t).block(t, "Behind a load balancer", index), "10.0.0.0/24", balancers)
	}
	switch p.name {
	case "nginx":
		return additions{"\nserver {\n": lines(0)}
	case "traefik":
		return additions{"  web:\n": "    " + lines(1), "--gateway-trusted-proxies 127.0.0.1": " " + balancers}
	default:
		return additions{"servers {\n": lines(2)}
	}
}

func (s *site) believesOnlyTheBalancer(t *testing.T) {
	s.support.Must("FLUSHALL")
	forwarded := [][]string{
		{"X-Forwarded-For: 192.0.2.1"},
		{"X-Forwarded-For: 192.0.2.9, 192.0.2.1"},
		{"X-Forwarded-For: 192.0.2.9", "X-Forwarded-For: 192.0.2.1"},
		{"X-Forwarded-For: 192.0.2.9, 192.0.2.1, " + balancer},
	}
	for _, headers := range forwarded {
		s.expect(t, request{from: balancer, headers: headers}, http.StatusOK)
		s.expect(t, request{from: client, headers: headers}, http.StatusOK)
	}
	each := int64(len(forwarded))
	s.expectSpent(t, map[string]int64{"addr:192.0.2.1": each, "addr:" + client: each})
}

func failingOpen(t *testing.T, p proxy) additions {
	lines := func(index int) string { return readManual(t).block(t, "Failing open", index) }
	if p.name == "nginx" {
		first, second, _ := strings.Cut(lines(0), "\n")
		return additions{"location = /_limit {\n": first, "\nserver {\n": second}
	}
	port := testkit.LastingPort(t)
	return additions{"uri /check/api?\n": replace(t, lines(1), "8079", port), quietCaddy: replace(t, lines(2), "8079", port)}
}

func (s *site) failsOpen(t *testing.T) {
	s.spend("key:alice", wholeLimit)
	asAlice := request{from: client, headers: []string{alice}}
	s.expect(t, asAlice, http.StatusTooManyRequests)
	s.server.Kill()
	s.expect(t, asAlice, http.StatusOK)
}
