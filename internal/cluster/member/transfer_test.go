package member

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/vfs"
)

// A testServer is a cluster of one, with a client that is its own connection.
type testServer struct {
	*server
	net.Conn
	t       *testing.T
	session *commands.Session
	replies []byte
}

func newTestServer(t *testing.T, flags ...string) *testServer {
	settings, err := config.FromFlags(append([]string{"--cluster-single", "yes", "--appendonly", "no", "--save", ""}, flags...))
	files := vfs.NewMemory()
	if err != nil || files.MkdirAll(settings.Dir) != nil {
		t.Fatal(err)
	}
	e := commands.NewEngine(commands.Host{Settings: config.NewStore(settings), Clock: new(clock.Clock), Log: slog.New(slog.DiscardHandler), Files: files})
	loaded, wait := e.Start(t.Context())
	t.Cleanup(func() { _ = wait() })
	<-loaded
	s := &testServer{server: &server{engine: (*engine.Engine)(e)}, t: t}
	s.Conn, _ = net.Pipe()
	s.session = e.NewSession(s)
	return s
}

func (s *testServer) Send(replies []byte) { s.replies = append(s.replies, replies...) }
func (s *testServer) Queue(pushes []byte) { s.Send(pushes) }
func (*testServer) Unsent() int           { return 0 }
func (*testServer) Abort()                {}
func (*testServer) Wake()                 {}
func (*testServer) TakeOutput() io.Writer { return io.Discard }

func (s *testServer) do(lines ...string) string {
	s.replies = nil
	s.session.Serve([]byte(strings.Join(lines, "\n") + "\n"))
	return strings.Join(strings.Fields(string(s.replies)), " ")
}

// export has the slot of {a}, and has come to the end of its copy.
func (s *testServer) export(to ownership.Import) ownership.Export {
	x := s.Export(s.engine.View().Term, slot.Between(15495, 15495), false)
	s.t.Cleanup(x.Close)
	if err := drain(x, to); err != nil {
		s.t.Fatal(err)
	}
	return x
}

func (s *testServer) intake() ownership.Import { return s.Import(s.engine.View().Term) }

// drain cuts the stream at every byte.
func drain(from ownership.Export, to ownership.Import) error {
	for {
		data, left, err := from.Next(context.Background())
		for i := 0; i < len(data) && err == nil; i++ {
			err = to.Apply(context.Background(), data[i:i+1])
		}
		if err != nil || left == 0 {
			return err
		}
	}
}

func TestOnlyTheSlotsChangesFollowTheirCopy(t *testing.T) {
	source, target := newTestServer(t), newTestServer(t)
	source.do("RPUSH {a}list 1", "SET {a}gone 1", "SET b 1")
	in := target.intake()
	x := source.export(in)
	source.do("RPUSH {a}list 2", "RENAME {a}gone {a}new", `EVAL "redis.call('incr', 'b') redis.call('incr', '{a}new')" 0`, "SCRIPT LOAD return")
	if err := errors.Join(drain(x, in), in.Finish()); err != nil {
		t.Fatal(err)
	}
	if got, want := target.do("DBSIZE", "LRANGE {a}list 0 -1", "GET {a}new"), ":2 *2 $1 1 $1 2 $1 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATransferThatCannotBeWholeFails(t *testing.T) {
	for want, disturb := range map[string]func(source, target *testServer, x ownership.Export){
		"one of the two nodes was flushed": func(source, _ *testServer, _ ownership.Export) { source.do("FLUSHALL") },
		"was flushed meanwhile":            func(_, target *testServer, _ ownership.Export) { target.do("FLUSHDB") },
		"repl-sync-spool-size": func(source, _ *testServer, _ ownership.Export) {
			for range 50 {
				source.do("SET a " + strings.Repeat("x", 60000))
			}
		},
		"bf-max-filter-size": func(source, target *testServer, _ ownership.Export) {
			target.do("CONFIG SET bf-max-filter-size 400")
			source.do("BF.RESERVE a 0.01 1 EXPANSION 1000", "BF.MADD a x y z")
		},
		"OOM": func(source, target *testServer, _ ownership.Export) {
			target.do("SET b 1", "CONFIG SET maxmemory 500 maxmemory-policy allkeys-lru")
			source.do("SET a "+strings.Repeat("x", 100), "SET {a}2 "+strings.Repeat("x", 1000), "SET {a}3 x")
		},
		"taken the changes": func(source, _ *testServer, _ ownership.Export) { source.export(newTestServer(t).intake()) },
		"closed":            func(_, _ *testServer, x ownership.Export) { x.Close() },
	} {
		source, target := newTestServer(t, "--repl-sync-spool-size", "0"), newTestServer(t)
		in := target.intake()
		x := source.export(in)
		disturb(source, target, x)
		if err := errors.Join(drain(x, in), in.Finish()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
