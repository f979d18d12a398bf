package proxies_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A site is a proxy with its own cellserver and backend.
type site struct {
	proxy
	manual        manual
	additions     additions
	addr, gateway string
	server        *testkit.Process
	support       testkit.Conn
	backend       *httptest.Server
	arrivals      recorder
}

func runSite(t *testing.T, p proxy, cellserver string, added additions) *site {
	program := testkit.NeedProgram(t, p.name)
	s := &site{proxy: p, manual: readManual(t), additions: added, addr: "127.0.0.1:" + testkit.LastingPort(t), arrivals: newRecorder()}
	s.runCellserver(t, cellserver)
	s.backend = httptest.NewServer(http.HandlerFunc(s.serveBackend))
	t.Cleanup(s.backend.Close)

	// Nothing of the environment may configure the proxy, or lead it to the user's folders.
	isolated := []string{"env", "-i", "PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), program}
	testkit.RunService(t, s.addr, append(isolated, p.configure(s, t)...)...)
	testkit.Eventually(t, func() error {
		got, err := s.try(request{from: "127.0.0.1"})
		if err == nil && got.status != http.StatusOK {
			return fmt.Errorf("%s answers %d", p.name, got.status)
		}
		return err
	})
	return s
}

func (s *site) runCellserver(t *testing.T, program string) {
	port := testkit.LastingPort(t)
	policies := s.save(t, s.manual.block(t, "cellserver", 0), "policies.yaml")
	flags := replace(t, s.manual.block(t, "cellserver", 1), "cellserver ", "", "policies.yaml", policies, "8080", port)
	flags = s.additions.applyTo(flags)
	s.gateway = "127.0.0.1:" + port
	s.server = testkit.Run(t, testkit.Program{Path: program, Flags: append(strings.Fields(flags), "--test-clock", "yes")})
	s.support = testkit.Connect(t, s.server.Addr)
	s.support.Must("CL.CLOCK", "FREEZE")
}

func (s *site) serveBackend(w http.ResponseWriter, r *http.Request) {
	s.arrivals.record(r)
	switch r.URL.Path {
	case "/private":
		w.WriteHeader(http.StatusForbidden)
	case "/moved":
		w.Header().Set("X-Accel-Redirect", "/")
	}
}

// An arrival is a request as a server behind the proxy saw it.
type arrival struct {
	peer, target, body string
	header             http.Header
}

type recorder chan arrival

// newRecorder has room for more than any one request can cause.
func newRecorder() recorder { return make(recorder, 16) }

func (rec recorder) record(r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short one fails the comparison
	rec <- arrival{peer: r.RemoteAddr, target: r.RequestURI, body: string(body), header: r.Header.Clone()}
}

func (rec recorder) take() (arrivals []arrival) {
	for len(rec) > 0 {
		arrivals = append(arrivals, <-rec)
	}
	return arrivals
}

// A request is sent as it is written, where net/http would tidy it.
type request struct {
	from    string // a loopback address
	line    string // the method and the target, "GET /" by default
	headers []string
	body    string // with its framing, which the headers announce
}

type response struct {
	status  int
	header  http.Header
	reached []arrival // at the backend
}

func (s *site) try(r request) (response, error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(r.from)}}
	conn, err := dialer.Dial("tcp", s.addr)
	if err != nil {
		return response{}, err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(testkit.DefaultTimeout))
	lines := append([]string{cmp.Or(r.line, "GET /") + " HTTP/1.1", "Host: api.example"}, r.headers...)
	if _, err := io.WriteString(conn, strings.Join(lines, "\r\n")+"\r\n\r\n"+r.body); err != nil {
		return response{}, err
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return response{}, err
	}
	defer reply.Body.Close()
	return response{reply.StatusCode, reply.Header, s.arrivals.take()}, nil
}

func (s *site) send(t *testing.T, r request) response {
	t.Helper()
	got, err := s.try(r)
	check(t, err)
	return got
}

// expect also checks that the backend is reached once by an allowed request, and never by another.
func (s *site) expect(t *testing.T, r request, status int) response {
	t.Helper()
	got, arrivals := s.send(t, r), 0
	if status == http.StatusOK {
		arrivals = 1
	}
	if got.status != status || len(got.reached) != arrivals {
		t.Fatalf("%.100q: got %d and %d at the backend, want %d and %d", r, got.status, len(got.reached), status, arrivals)
	}
	return got
}

// expectSpent checks all of cellserver's keys, by their ends after "gateway:api:".
func (s *site) expectSpent(t *testing.T, want map[string]int64) {
	t.Helper()
	got := map[string]int64{}
	for _, key := range s.support.Must("KEYS", "*").Texts() {
		rules := s.support.Must("CL.INFO", key).Map()["rules"].Items
		got[strings.TrimPrefix(key, "gateway:api:")] = rules[0].Map()["spent"].Int
	}
	if !maps.Equal(got, want) {
		t.Errorf("spent %v, want %v", got, want)
	}
}

// spend uses up some of a subject's limit without the proxy.
func (s *site) spend(subject string, cost int) {
	s.support.Must("CL.CHECK", "gateway:api:"+subject, "api", "COST", "requests", strconv.Itoa(cost))
}

// expectLimit takes the values of Limit, Remaining, Reset and Retry-After, with "-" for none.
func expectLimit(t *testing.T, header http.Header, want string) {
	t.Helper()
	var values []string
	for _, name := range []string{"X-RateLimit-Limit", "X-RateLimit-Remaining", "X-RateLimit-Reset", "Retry-After"} {
		if lines := header.Values(name); lines != nil {
			values = append(values, strings.Join(lines, ","))
		} else {
			values = append(values, "-")
		}
	}
	if got := strings.Join(values, " "); got != want {
		t.Errorf("the headers are %q, want %q", got, want)
	}
}

// expectTold is expectLimit for an allowed request.
func (s *site) expectTold(t *testing.T, got response, want string) {
	t.Helper()
	if s.tellsOnlyBackend {
		expectLimit(t, got.reached[0].header, want)
		want = "- - - -"
	}
	expectLimit(t, got.header, want)
}
