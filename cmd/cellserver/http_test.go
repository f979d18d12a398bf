package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/testkit"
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
			s.expect("GET /metrics", edit, http.StatusOK, "cellserver_keys 1") + s.expect("GET /readyz", edit, http.StatusOK)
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
	dir := t.TempDir()
	s := runWithHTTP(t, "--dir", dir, "--save", "3600 1")
	obstacle := filepath.Join(dir, "dump.rdb")
	if err := os.MkdirAll(filepath.Join(obstacle, "inside"), 0o700); err != nil {
		t.Fatal(err)
	}
	s.Ask("SAVE")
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
	go func() { _, _ = s.Do("EVAL", "while true do end", "1", "key") }() // ends with the process
	for deadline := time.Now().Add(testkit.DefaultTimeout); ; {
		if !strings.Contains(s.expect("GET /metrics", nil, http.StatusOK, "cellserver_decisions_total"), "cellserver_keys ") {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("the script did not start")
		}
	}
	s.expect("GET /readyz", nil, http.StatusOK)
}

func TestHTTPPageInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	const markup = `<img src=x onerror="document.body.remove()">`
	s := runWithHTTP(t, "--requirepass", "secret", "--test-clock", "yes")
	s.Must("AUTH", "secret")
	s.Must("CL.CLOCK", "FREEZE")
	for range 4 {
		s.Must("CL.THROTTLE", markup+"\xff\u202eé", "0", "1", "600")
	}
	s.Must("BF.RESERVE", "</td><b>", "0.01", "4", "NONSCALING")
	s.Must("BF.MADD", "</td><b>", "a", "b", "c")

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + t.TempDir(),
		"--enable-logging=stderr", "--virtual-time-budget=3500", "--dump-dom", "http://default:secret@" + s.address,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log strings.Builder
	browser := exec.CommandContext(ctx, chromium, args...)
	browser.Stderr, browser.WaitDelay = &log, testkit.DefaultTimeout
	page, err := browser.Output()
	if err != nil || strings.Contains(log.String(), ":CONSOLE") {
		t.Fatalf("%v\n%s", err, &log)
	}
	testkit.ExpectParts(t, string(page), "1 allowed, 3 refused", `&lt;/td&gt;&lt;b&gt;</span>`, ">75%<", "refuses items",
		`&lt;img src=x onerror="document.body.remove()"&gt;\xff\u202eé</span></td><td>0</td><td>3</td>`)
	if !regexp.MustCompile(`id="refused-line"[^>]* points="[\d.]+,100 `).Match(page) {
		t.Errorf("no line in the chart:\n%s", page)
	}
}
