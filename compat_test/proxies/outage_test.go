package proxies_test

import (
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

func (s *site) failsClosed(t *testing.T) {
	s.expect(t, request{from: client}, s.statusWhenDown)
}

// standIn takes the port of a cellserver that has ended, to show what the real one cannot.
// It answers with the status that the key spells.
func (s *site) standIn(t *testing.T) recorder {
	listener, err := net.Listen("tcp", s.gateway)
	check(t, err)
	checks := newRecorder()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		checks.record(r)
		if status, _ := strconv.Atoi(r.Header.Get("X-Api-Key")); status != http.StatusOK {
			http.Error(w, "No.", status)
		}
	})}
	go func() { _ = server.Serve(listener) }() // until it is closed
	t.Cleanup(func() { server.Close() })
	return checks
}

func keyFor(status int) string { return "X-Api-Key: " + strconv.Itoa(status) }

// The 403 is that for a proxy that is turned away, which one on loopback never is.
func (s *site) takesNoErrorForAnAnswer(t *testing.T, checks recorder) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusServiceUnavailable} {
		want := status
		if s.name == "nginx" {
			want = http.StatusInternalServerError
		}
		s.expect(t, request{from: client, headers: []string{keyFor(status)}}, want)
		if asked := len(checks.take()); asked != 1 {
			t.Errorf("a %d was asked for %d times", status, asked)
		}
	}
}

func (s *site) asksLittleOnOneConnection(t *testing.T, checks recorder) {
	const secret = "secret"
	statuses := []int{http.StatusOK, http.StatusTooManyRequests, http.StatusTooManyRequests, http.StatusOK}
	for _, status := range statuses {
		headers := []string{keyFor(status), "Cookie: id=" + secret, "Authorization: Bearer " + secret, "Content-Length: 2"}
		s.expect(t, request{from: client, line: "POST /?a=1", headers: headers, body: "{}"}, status)
	}
	asked := checks.take()
	if len(asked) != len(statuses) {
		t.Fatalf("%d checks for %d requests", len(asked), len(statuses))
	}
	for _, got := range asked {
		if got.peer != asked[0].peer {
			t.Errorf("a check came from %s, and the first from %s", got.peer, asked[0].peer)
		}
		if got.target != "/check/api" || got.body != "" || strings.Contains(fmt.Sprint(got.header), secret) {
			t.Errorf("the check was %+v", got)
		}
	}
}
