package commands

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/vfs"
	"github.com/cellserver/cellserver/keyspace"
	"github.com/cellserver/cellserver/resp"
)

// newTestEngine returns an engine on a frozen clock, with no background work.
func newTestEngine(t testing.TB, flags ...string) *Engine {
	t.Helper()
	return NewEngine(newTestHost(t, flags...))
}

// startTestEngine loads the engine's folder, and keeps its background work going until the test ends.
func startTestEngine(t testing.TB, e *Engine) {
	t.Helper()
	loaded, wait := e.Start(t.Context())
	t.Cleanup(func() { _ = wait() })
	select {
	case <-loaded:
	case <-e.Done():
		t.Fatal(wait())
	}
}

func newTestHost(t testing.TB, flags ...string) Host {
	t.Helper()
	settings, err := config.FromFlags(append([]string{"--appendonly", "no"}, flags...))
	if err != nil {
		t.Fatal(err)
	}
	files := vfs.NewMemory()
	if err := files.MkdirAll(settings.Dir); err != nil {
		t.Fatal(err)
	}
	frozen := new(clock.Clock)
	frozen.Freeze()
	return Host{Settings: config.NewStore(settings), Clock: frozen, Log: slog.New(slog.DiscardHandler), Files: files}
}

// A testClient is a session without a socket.
type testClient struct {
	*Session
	engine  *Engine
	t       testing.TB
	replies []byte
	aborted bool
	woken   chan struct{}
}

func newTestClient(t testing.TB, e *Engine) *testClient {
	c := &testClient{engine: e, t: t, woken: make(chan struct{}, 1)}
	c.Session = e.NewSession(c)
	t.Cleanup(c.Close)
	return c
}

func (c *testClient) Send(replies []byte)   { c.replies = append(c.replies, replies...) }
func (c *testClient) Queue(pushes []byte)   { c.Send(pushes) }
func (c *testClient) Unsent() int           { return len(c.replies) }
func (c *testClient) Abort()                { c.aborted = true }
func (c *testClient) Wake()                 { c.woken <- struct{}{} }
func (c *testClient) TakeOutput() io.Writer { return io.Discard }
func (c *testClient) LocalAddr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 6379}
}
func (c *testClient) RemoteAddr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(c.inner().ID())}
}

// newLoneClient is the only client of a new engine.
func newLoneClient(t testing.TB, flags ...string) *testClient {
	return newTestClient(t, newTestEngine(t, flags...))
}

// ask sends one command, whose arguments may be any bytes, and decodes the reply.
func (c *testClient) ask(args ...string) testkit.Reply {
	c.t.Helper()
	c.replies = c.replies[:0]
	c.Serve(testkit.AppendCommand(nil, args...))
	reply, err := testkit.Decode(string(c.replies))
	if err != nil {
		c.t.Fatalf("%q: %v", args, err)
	}
	c.replies = c.replies[:0]
	return reply
}

// do sends inline commands, one to a line, and returns all that has come back.
func (c *testClient) do(lines string) string {
	c.Serve([]byte(lines + "\n"))
	replies := string(c.replies)
	c.replies = c.replies[:0]
	return replies
}

// expect compares the replies, in which a space stands for each line end.
func (c *testClient) expect(lines, want string) {
	c.t.Helper()
	if got := strings.TrimSpace(strings.ReplaceAll(c.do(lines), "\r\n", " ")); got != want {
		c.t.Errorf("%s\n got: %s\nwant: %s", lines, got, want)
	}
}

func onEffects(e *Engine, sink func(keyspace.Effects)) {
	tx := e.inner().Keyspace().NewTx()
	tx.BeginExclusive()
	defer tx.Release()
	tx.SetSink(sink)
}

// captureEffects returns a function that takes the effects so far, a unit to a line.
func captureEffects(e *Engine) (take func() string) {
	var units []string
	onEffects(e, func(effects keyspace.Effects) {
		var unit string
		for rest := effects.Commands; len(rest) > 0; {
			args, size, _ := new(resp.Parser).Parse(nil, rest)
			unit, rest = unit+fmt.Sprintf("%s", args), rest[size:]
		}
		units = append(units, unit)
	})
	return func() string {
		defer func() { units = nil }()
		return strings.Join(units, "\n")
	}
}

// asArray encodes a command as clients do.
func asArray(line string) []byte { return testkit.AppendCommand(nil, strings.Fields(line)...) }
