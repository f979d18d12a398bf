// Package server listens for connections and carries their bytes to and from
// the command engine.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/config"
)

// briefLoad is how long connections are left waiting before they are told LOADING.
const briefLoad = 250 * time.Millisecond

// A Server is one running cellserver.
type Server struct {
	Engine *commands.Engine
	// Loaded is closed when the data has been loaded.
	Loaded <-chan struct{}

	settings   *config.Store
	log        *slog.Logger
	buffers    sync.Pool
	stacks     *stacks
	ctx        context.Context // ends when the engine has stopped
	running    sync.WaitGroup
	waitEngine func() error
	trustsInq  bool // the kernel tells of all that is pending after a read, an end of file too

	sockets       atomic.Int64 // of clients
	reloadFailure string       // the last one logged
}

// Start loads the data and serves on the listeners, which it takes over, until
// ctx ends or the engine is stopped.
func Start(ctx context.Context, listeners []net.Listener, host commands.Host) *Server {
	s := &Server{settings: host.Settings, log: host.Log, stacks: new(stacks), Engine: commands.NewEngine(host)}
	s.trustsInq = host.Settings.Load().Port != 0 && inqCountsEndOfFile()
	s.buffers.New = func() any { return new([readBufferSize]byte) }
	var loaded <-chan struct{}
	loaded, s.waitEngine = s.Engine.Start(ctx)
	s.Loaded = loaded
	var disconnect context.CancelFunc
	s.ctx, disconnect = context.WithCancel(context.Background())
	s.running.Go(func() { s.everySecond(s.Engine.CloseIdleClients) })
	s.running.Go(func() { s.everySecond(s.reloadCertificates) })
	s.running.Go(func() {
		defer disconnect()
		s.AwaitBriefLoad()
		for _, listener := range listeners {
			defer listener.Close()
			s.running.Go(func() { s.accept(listener) })
		}
		if s.await(loaded, nil) {
			for _, listener := range listeners {
				s.log.Info("ready to accept connections", "address", listener.Addr())
			}
		}
		<-s.Engine.Done()
	})
	return s
}

// AwaitBriefLoad returns when it is time to accept connections.
func (s *Server) AwaitBriefLoad() { s.await(s.Loaded, time.After(briefLoad)) }

func (s *Server) await(loaded <-chan struct{}, timeout <-chan time.Time) bool {
	select {
	case <-loaded:
		return true
	case <-timeout:
	case <-s.Engine.Done():
	}
	return false
}

// Wait returns when the server has stopped and all its goroutines have ended.
func (s *Server) Wait() error {
	s.running.Wait()
	s.stacks.close()
	err := s.waitEngine()
	if err == nil {
		s.log.Info("stopped")
	}
	return err
}

func (s *Server) accept(listener net.Listener) {
	_, secure := listener.(tlsListener)
	AcceptAll(listener, s.log, func(socket net.Conn) { s.admit(socket, secure) })
}

// AcceptAll hands each new connection over, until the listener is closed.
func AcceptAll(listener net.Listener, log *slog.Logger, take func(net.Conn)) {
	const retryAfter = 100 * time.Millisecond
	for failing := false; ; {
		socket, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err == nil:
			take(socket)
		default:
			// Most likely out of file descriptors, which only waiting cures.
			if !failing {
				log.Warn("cannot accept connections", "error", err)
			}
			time.Sleep(retryAfter)
		}
		failing = err != nil
	}
}
