package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/overview"
)

// A webServer is the real process with its HTTP port open.
type webServer struct {
	testkit.Conn
	t       *testing.T
	process *testkit.Process
	address string
}

func runWithHTTP(t *testing.T, flags ...string) webServer {
	t.Helper()
	port, err := testkit.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return runWithHTTPOn(t, port, flags...)
}

func runWithHTTPOn(t *testing.T, port string, flags ...string) webServer {
	t.Helper()
	process := testkit.Run(t, testkit.Program{Path: os.Args[0], Flags: append(flags, "--http-port", port)})
	return webServer{testkit.Connect(t, process.Addr), t, process, "127.0.0.1:" + port}
}

// expect sends a request such as "GET /metrics", and checks the status and some parts of the body.
func (s webServer) expect(line string, edit func(*http.Request), status int, parts ...string) string {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+s.address+path, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	request.Close = true
	if edit != nil {
		edit(request)
	}
	response, err := (&http.Client{Timeout: testkit.DefaultTimeout}).Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Errorf("%s: status %d, want %d; %v", line, response.StatusCode, status, err)
	}
	if policy := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") {
		s.t.Errorf("%s: the policy is %q", line, policy)
	}
	testkit.ExpectParts(s.t, string(body), parts...)
	return string(body)
}

func (s webServer) status() (status overview.Snapshot) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(s.expect("GET /status.json", nil, http.StatusOK)), &status); err != nil {
		s.t.Fatal(err)
	}
	return status
}

func (s webServer) awaitStatus(what string, wanted func(overview.Snapshot) bool) {
	s.t.Helper()
	var status overview.Snapshot
	arrived := pollUntil(func() bool {
		status = s.status()
		return wanted(status)
	})
	if !arrived {
		s.t.Fatalf("waited in vain for %s: %+v", what, status)
	}
}

func TestHTTPMetrics(t *testing.T) {
	s := runWithHTTP(t)
	for range 5 {
		s.Must("CL.THROTTLE", "user", "1", "1", "600")
	}
	s.Must("BF.RESERVE", "seen\xff\n\"", "0.01", "4")
	s.Must("BF.ADD", "seen\xff\n\"", "item")
	for _, end := range []string{"1", "2"} {
		s.Must("BF.ADD", strings.Repeat("long", 100)+end, "item")
	}
	for range 1000 {
		s.Must("PING")
	}
	body := s.expect("GET /metrics", nil, http.StatusOK,
		`cellserver_decisions_total{result="allowed"} 2`+"\n", `cellserver_decisions_total{result="refused"} 3`+"\n",
		`cellserver_filter_fill_ratio{db="0",key="seen\\xff\\n\""} 0.25`, "cellserver_keys 4\n", "cellserver_log_enabled 0",
		"cellserver_replica 0", "cellserver_connected_replicas 0")
	for cause := range strings.FieldsSeq("oom readonly noreplicas misconf loading masterdown busy noauth noperm wrongtype other") {
		testkit.ExpectParts(t, body, `cellserver_decision_errors_total{cause="`+cause+`"} 0`+"\n")
	}
	if !regexp.MustCompile(`\ncellserver_batch_duration_seconds_count [1-9]`).MatchString(body) {
		t.Error("no batch was timed")
	}
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "cellserver_") {
			t.Errorf("a stray series: %s", line)
		}
	}
	s.expect("GET /healthz", nil, http.StatusOK, "ok")
	s.expect("POST /metrics", nil, http.StatusMethodNotAllowed)
	s.expect("GET /page/", nil, http.StatusNotFound)
	if err := s.process.Stop(); err != nil {
		t.Error(err)
	}
}

func TestHTTPMetricsOfFilters(t *testing.T) {
	s := runWithHTTP(t)
	s.makeFiltersOfEachKind()
	s.Must("BF.ADD", strings.Repeat("€", 100), "item")
	s.expect("GET /metrics", nil, http.StatusOK,
		`filter_layers{db="0",key="roomy"} 1`, `filter_full{db="0",key="roomy"} 0`,
		`filter_layers{db="0",key="grown"} 2`, `filter_full{db="0",key="grown"} 0`,
		`filter_full{db="0",key="fixed"} 1`, `filter_full{db="0",key="capped"} 0`, `filter_full{db="0",key="stuck"} 1`,
		`key="`+strings.Repeat("€", 85)+`…"`)
}

func TestHTTPMetricsGiveTheWorstLagAtAnAddress(t *testing.T) {
	s := runWithHTTP(t)
	mocks := []testkit.Conn{s.attachMockReplica(), s.attachMockReplica(), s.attachMockReplica()}
	s.Must("SET", "key", "value")
	for i, offset := range []string{"20", "5", "30"} {
		if err := mocks[i].Send("REPLCONF", "ACK", offset); err != nil {
			t.Fatal(err)
		}
	}
	s.awaitStatus("the acknowledgements", func(o overview.Snapshot) bool {
		worst := o.ReplicaList[1].LagBytes
		return o.ReplicaList[0].LagBytes == worst-15 && o.ReplicaList[2].LagBytes == worst-25
	})
	label := `{replica="` + s.mockAddress() + `"}`
	body := s.expect("GET /metrics", nil, http.StatusOK, "cellserver_connected_replicas 3", "cellserver_replica_lag_seconds"+label)
	_, rest, _ := strings.Cut(body, "\ncellserver_replication_offset_bytes ")
	var offset int
	if _, err := fmt.Sscan(rest, &offset); err != nil {
		t.Fatal(err)
	}
	testkit.ExpectParts(t, body, fmt.Sprintln("cellserver_replica_lag_bytes"+label, offset-5))
}

func TestHTTPKeepsKeyNamesPrivate(t *testing.T) {
	s := runWithHTTP(t)
	s.Must("BF.ADD", "private-name", "item")
	as := func(user, password string) func(*http.Request) {
		return func(r *http.Request) { r.SetBasicAuth(user, password) }
	}
	named := func(host string) func(*http.Request) { return func(r *http.Request) { r.Host = host } }
	shutOut := func(edit func(*http.Request), status int) {
		t.Helper()
		body := s.expect("GET /", edit, status) + s.expect("GET /status.json", edit, status) +
			s.expect("GET /metrics", edit, http.StatusOK, "cellserver_keys 1") + s.expect("GET /readyz?role=primary", edit, http.StatusOK) +
			s.expect("GET /readyz", edit, http.StatusOK)
		if strings.Contains(body, "private-name") {
			t.Errorf("a name got out:\n%s", body)
		}
	}
	shutOut(named("localhost.example:80"), http.StatusForbidden)
	for _, host := range []string{"LocalHost:1", "[::1]:80", "127.0.0.1"} {
		s.expect("GET /status.json", named(host), http.StatusOK, "private-name")
	}

	s.Must("CONFIG", "SET", "requirepass", "secret")
	shutOut(nil, http.StatusUnauthorized)
	s.Must("ACL", "SETUSER", "tenant", "on", ">own", "~tenant:*", "+@all")
	for _, path := range []string{"GET /status.json", "GET /metrics"} {
		s.expect(path, as("tenant", "own"), http.StatusUnauthorized)
		s.expect(path, as("default", "wrong"), http.StatusUnauthorized)
		s.expect(path, as("nobody", "secret"), http.StatusUnauthorized)
		s.expect(path, as("default", "secret"), http.StatusOK, "private-name")
		s.expect(path, as("", "secret"), http.StatusOK, "private-name")
	}
}

func TestHTTPIsUnreadyWhileRefusingWrites(t *testing.T) {
	s := runWithHTTP(t, "--save", "3600 1")
	obstacle := s.failToSave()
	s.expect("GET /readyz", nil, http.StatusServiceUnavailable, "refusing writes")
	s.expect("GET /healthz", nil, http.StatusOK)
	s.expect("GET /metrics", nil, http.StatusOK, "cellserver_snapshot_failing 1", "cellserver_ready 0")
	if err := os.RemoveAll(obstacle); err != nil {
		t.Fatal(err)
	}
	s.Must("SAVE")
	s.expect("GET /readyz", nil, http.StatusOK)
}

func TestHTTPAnswersAProbeWhenFullOfSilentClients(t *testing.T) {
	s := runWithHTTP(t)
	oldest := testkit.Connect(t, s.address)
	for range config.MaxHTTPConnections - 1 {
		testkit.Connect(t, s.address)
	}
	// The context ends before the server's own timeout would free a place.
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	s.expect("GET /healthz", func(r *http.Request) { *r = *r.WithContext(ctx) }, http.StatusOK)
	wantClosed(t, oldest)
}

func TestHTTPAnswersBesideAScriptThatNeverEnds(t *testing.T) {
	s := runWithHTTP(t, "--busy-reply-threshold", "0")
	s.startEndlessScript()
	testkit.WaitUntil(t, "the script starts", func() bool {
		return !strings.Contains(s.expect("GET /metrics", nil, http.StatusOK, "cellserver_decisions_total"), "cellserver_keys ")
	})
	s.expect("GET /readyz", nil, http.StatusOK)
}
