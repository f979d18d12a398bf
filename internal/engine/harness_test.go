package engine

import (
	"io"
	"log/slog"
	"net"
	"testing"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/vfs"
)

// The tests here use rows of their own. Those of package commands try the engine with the real table.

func newTestHost(t *testing.T, flags ...string) Host {
	t.Helper()
	settings, err := config.FromFlags(append([]string{"--appendonly", "no", "--save", ""}, flags...))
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

func newTestEngine(t *testing.T, rows ...*Command) *Engine {
	table := NewTable()
	for _, row := range rows {
		table.Add(row, "test")
	}
	return New(newTestHost(t), table)
}

// keyRow takes any number of keys.
func keyRow(name string, f Flags, run func(*Call) error) *Command {
	return &Command{Name: name, Arity: -1, Flags: f, Keys: []KeySpec{{First: 1, Step: 1, ToEnd: true}}, Run: run}
}

type testConn struct{ replies []byte }

func (c *testConn) Send(replies []byte) { c.replies = append(c.replies, replies...) }
func (c *testConn) Queue(pushes []byte) { c.Send(pushes) }
func (*testConn) Unsent() int           { return 0 }
func (*testConn) Abort()                {}
func (*testConn) Wake()                 {}
func (*testConn) TakeOutput() io.Writer { return io.Discard }
func (*testConn) LocalAddr() net.Addr   { return new(net.UnixAddr) }
func (*testConn) RemoteAddr() net.Addr  { return new(net.UnixAddr) }
