// Package celltest runs the real cellserver inside a Go test.
//
//	srv := celltest.Run(t)
//	client := redis.NewClient(&redis.Options{Addr: srv.Addr()})
//
// A server listens on a free loopback port, keeps nothing on disk, and stops
// when the test ends. Any number can run side by side.
package celltest

import (
	"context"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/door/server"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/vfs"
)

// A Server is a running cellserver. Its methods are safe for concurrent use.
type Server struct {
	t      testing.TB
	server *server.Server
	clock  *clock.Clock
	addr   string
}

// Run starts a server. The flags are those of the command line, such as
// "--requirepass", "secret"; --port, --bind, --tls-port and --unixsocket have no
// effect. Its files are in memory, unless --dir names a folder. Its warnings go
// to the test's log. With "--cluster-single", "yes", it is for Cluster clients.
// A --policy-file or --ratelimit-config is read from the real disk, and a bad
// one fails the test.
func Run(t testing.TB, flags ...string) *Server {
	t.Helper()
	settings, err := config.FromFlags(append([]string{"--save", "", "--appendonly", "no", "--loglevel", "warning"}, flags...))
	if err != nil {
		t.Fatalf("celltest: %v", err)
	}
	if settings.UsesEtcd() {
		t.Fatal("celltest: an embedded server cannot join a cluster; --cluster-single yes makes it one of its own")
	}
	// The server would stop too, but the test would first see a refused connection.
	if err := engine.CheckLimitFiles(settings, io.Discard); err != nil {
		t.Fatalf("celltest: %v", err)
	}
	var files vfs.FS = vfs.Disk{}
	if !slices.Contains(flags, "--dir") {
		memory := vfs.NewMemory()
		if err := memory.MkdirAll(settings.Dir); err != nil {
			t.Fatalf("celltest: %v", err)
		}
		files = memory
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("celltest: %v", err)
	}
	settings.Bind, settings.Port = []string{"127.0.0.1"}, int64(listener.Addr().(*net.TCPAddr).Port)
	store := config.NewStore(settings)
	log := store.NewLog(t.Output())

	// Not t.Context: cleanups registered later may still use the server.
	ctx, stop := context.WithCancel(context.Background())
	host := commands.Host{Settings: store, Clock: new(clock.Clock), Log: log, Files: files}
	running := server.Start(ctx, []net.Listener{listener}, host)
	t.Cleanup(func() {
		stop()
		if err := running.Wait(); err != nil {
			t.Errorf("celltest: %v", err)
		}
	})
	return &Server{t: t, server: running, clock: host.Clock, addr: listener.Addr().String()}
}

// Addr returns the host and port to connect to.
func (s *Server) Addr() string { return s.addr }

// Now returns the server's time.
func (s *Server) Now() time.Time { return time.Unix(0, s.clock.Now()) }

// Freeze stops the server's clock, for limiters, expiry and TIME alike.
func (s *Server) Freeze() { s.clock.Freeze() }

// FastForward moves the clock, whether it is frozen or running, and removes the
// keys that expire on the way. A negative duration fails the test.
func (s *Server) FastForward(d time.Duration) {
	s.t.Helper()
	if err := s.server.Engine.AdvanceClock(d); err != nil {
		s.t.Errorf("celltest: FastForward(%v): %v", d, err)
	}
}

// SetTime puts the clock at a date, and leaves it frozen or running. While the server
// has any key, an earlier date fails the test, and a later one is like FastForward.
func (s *Server) SetTime(date time.Time) {
	s.t.Helper()
	e := (*engine.Engine)(s.server.Engine)
	if err := e.SetClock(e.Keyspace().NewTx(), date); err != nil {
		s.t.Errorf("celltest: SetTime(%v): %v", date, err)
	}
}
