// Package server listens for connections and carries their bytes to and from
// the command engine.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/config"
)

// A Server is one running cellserver.
type Server struct {
	Engine *commands.Engine
	Clock  clock.Clock

	log     *slog.Logger
	buffers sync.Pool
	ctx     context.Context // ends when the server is asked to stop
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start serves on the listeners, which it takes over, until ctx ends or a
// client sends SHUTDOWN.
func Start(ctx context.Context, listeners []net.Listener, settings *config.Store, log *slog.Logger) *Server {
	s := &Server{log: log}
	s.ctx, s.stop = context.WithCancel(ctx)
	s.buffers.New = func() any { return new([readBufferSize]byte) }
	s.Engine = commands.NewEngine(commands.Host{Settings: settings, Clock: &s.Clock, Log: log, Shutdown: s.stop})
	s.running.Go(func() { s.Engine.Run(s.ctx) })
	for _, listener := range listeners {
		s.running.Go(func() { s.accept(listener) })
		context.AfterFunc(s.ctx, func() { listener.Close() })
		log.Info("ready to accept connections", "address", listener.Addr())
	}
	return s
}

// Wait returns when the server has stopped and all its goroutines have ended.
func (s *Server) Wait() {
	s.running.Wait()
	s.log.Info("stopped")
}

func (s *Server) accept(listener net.Listener) {
	const retryAfter = 100 * time.Millisecond
	for failing := false; ; {
		socket, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err == nil:
			s.running.Go(func() { s.serve(socket) })
		default:
			// Most likely out of file descriptors, which only waiting cures.
			if !failing {
				s.log.Warn("cannot accept connections", "error", err)
			}
			time.Sleep(retryAfter)
		}
		failing = err != nil
	}
}
