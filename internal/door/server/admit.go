package server

import (
	"io"
	"net"
	"time"
)

// admit serves a new connection if maxclients allows. A connection counts from
// before its handshake until its socket is closed.
func (s *Server) admit(socket net.Conn, secure bool) {
	settings := s.settings.Load()
	sockets := s.sockets.Add(1)
	if sockets > settings.MaxClients {
		s.sockets.Add(-1)
		s.Engine.CountRejection()
		if !secure {
			_, _ = io.WriteString(socket, "-ERR max number of clients reached\r\n") // a new socket has room
		}
		socket.Close()
		return
	}
	// Here, since these calls would grow the stack of the connection's own goroutine.
	if tcp, ok := socket.(*net.TCPConn); ok {
		_ = tcp.SetKeepAliveConfig(keepAlive(settings.KeepAlive)) // fails if the client has gone
	}
	s.running.Go(func() {
		defer socket.Close()
		defer s.sockets.Add(-1) // first, so that a client that sees the end finds its place free
		if secure {
			s.serveTLS(socket)
		} else {
			s.serve(socket)
		}
	})
}

// keepAlive gives up on a silent peer after twice the seconds, as Redis does.
func keepAlive(seconds int64) net.KeepAliveConfig {
	const probes, linuxMost = 3, 32767
	idle := time.Duration(min(seconds, linuxMost)) * time.Second
	return net.KeepAliveConfig{Enable: seconds > 0, Idle: idle, Interval: max(idle/probes, time.Second), Count: probes}
}

// everySecond does a chore until the server stops.
func (s *Server) everySecond(chore func()) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ticks:
			chore()
		case <-s.ctx.Done():
			return
		}
	}
}
