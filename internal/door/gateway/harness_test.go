package gateway

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/door/server"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/vfs"
)

const policies = `
policies:
  api:
    subject: header X-Api-Key
    rules: {requests: FIXED 2 1m}
  "api:key:x": {subject: header X-Api-Key, rules: {requests: FIXED 2 1m}}
  site: {rules: {requests: FIXED 2 1m}}
  hosts: {subject: header host, rules: {requests: FIXED 2 1m}}
  smooth: {rules: {requests: BUCKET 10 1m}}
  plan: {rules: {burst: BUCKET 10 1s CAPACITY 5, monthly: QUOTA 7 MONTH}}
  queue: {rules: {requests: LEAKY 1 6s QUEUE 5}}
  trial: {rules: {requests: FIXED 1 1m SHADOW, running: CONCURRENT 1 1m SHADOW}}
  jobs: {rules: {running: CONCURRENT 4 2m}}
`

// A fixture is a server whose clock stands at 10.5 seconds past a Wednesday's noon.
type fixture struct {
	*testing.T
	*Gateway
	redis      testkit.Conn
	clock      *clock.Clock
	http, rpc  *disguisedListener
	client     *http.Client
	limits     rls.RateLimitServiceClient
	logged     testkit.LockedBuffer
	stopServer func()
}

func writeFile(t *testing.T, name, content string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func startWithLimits(t *testing.T, flags ...string) *fixture {
	return start(t, append(flags, "--ratelimit-config", filepath.Dir(writeFile(t, "d.yaml", limits)))...)
}

func start(t *testing.T, flags ...string) *fixture {
	t.Helper()
	f := &fixture{T: t, clock: new(clock.Clock), http: listen(t), rpc: listen(t)}
	f.clock.Freeze()
	f.check(f.clock.Set(time.Date(2026, 3, 11, 12, 0, 10, 5e8, time.UTC)))
	common := []string{"--appendonly", "no", "--save", "", "--gateway-port", "1", "--policy-file", writeFile(t, "policies.yaml", policies)}
	settings, err := config.FromFlags(append(common, flags...))
	f.check(err)
	f.check(settings.LoadTLS())
	files := vfs.NewMemory()
	f.check(files.MkdirAll(settings.Dir))
	host := commands.Host{Settings: config.NewStore(settings), Clock: f.clock, Log: slog.New(slog.NewTextHandler(&f.logged, nil)), Files: files}

	ctx, stop := context.WithCancel(context.Background())
	resp := listen(t)
	running := server.Start(ctx, []net.Listener{resp.Listener}, host)
	select {
	case <-running.Loaded:
	case <-running.Engine.Done():
		t.Fatal(running.Wait())
	}
	f.Gateway = New(Listeners{HTTP: []net.Listener{f.http}, GRPC: []net.Listener{f.rpc}}, (*engine.Engine)(running.Engine))
	var serving sync.WaitGroup
	serving.Go(func() { f.Serve(ctx) })
	f.stopServer = sync.OnceFunc(func() {
		stop()
		serving.Wait()
		f.check(running.Wait())
	})
	t.Cleanup(f.stopServer)
	f.redis = testkit.Connect(t, resp.Addr().String())
	f.client = &http.Client{Transport: new(http.Transport), Timeout: 10 * time.Second}
	t.Cleanup(f.client.CloseIdleConnections)
	f.limits = rls.NewRateLimitServiceClient(f.dial(grpc.WithTransportCredentials(insecure.NewCredentials())))
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) dial(options ...grpc.DialOption) *grpc.ClientConn {
	conn, err := grpc.NewClient("passthrough:///"+f.rpc.Addr().String(), append(options, grpc.WithNoProxy())...)
	f.check(err)
	f.Cleanup(func() { conn.Close() })
	return conn
}

func (f *fixture) expectKeys(want ...string) {
	f.Helper()
	if got := f.redis.Must("DBSIZE").Int; got != int64(len(want)) || f.redis.Must(append([]string{"EXISTS"}, want...)...).Int != got {
		f.Errorf("the keys are %q, not %q", f.redis.Must("KEYS", "*").Texts(), want)
	}
}

// send takes headers as lines.
func (f *fixture) send(method, path, body string, headers ...string) (status int, header http.Header, text string) {
	f.Helper()
	request, err := http.NewRequest(method, "http://"+f.http.Addr().String()+path, strings.NewReader(body))
	f.check(err)
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		request.Header.Add(name, value)
	}
	response, err := f.client.Do(request)
	f.check(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	f.check(err)
	return response.StatusCode, response.Header, string(content)
}

// A disguisedListener is on loopback, but can say that its connections are from elsewhere.
type disguisedListener struct {
	net.Listener
	from atomic.Pointer[net.TCPAddr]
}

func listen(t *testing.T) *disguisedListener {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return &disguisedListener{Listener: listener}
}

func (l *disguisedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if from := l.from.Load(); from != nil && err == nil {
		return disguisedConn{conn, from}, nil
	}
	return conn, err
}

type disguisedConn struct {
	net.Conn
	from net.Addr
}

func (c disguisedConn) RemoteAddr() net.Addr { return c.from }

func (f *fixture) comeFrom(ip string) {
	from := &net.TCPAddr{IP: net.ParseIP(ip), Port: 4000}
	f.http.from.Store(from)
	f.rpc.from.Store(from)
	f.client.CloseIdleConnections()
}
