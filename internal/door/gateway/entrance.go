package gateway

import (
	"context"
	"net"
	"sync"

	"github.com/cellserver/cellserver/internal/door/server"
)

// An entrance is one listener for all the addresses of a port, which gives only the connections that the doorman has admitted.
type entrance struct {
	listeners []net.Listener
	// prepare has a connection before the port's server does. It returns nil if the connection has ended meanwhile.
	prepare  func(context.Context, net.Conn) net.Conn
	admitted chan net.Conn
	// passing counts the connections that the port's server does not know of.
	passing sync.WaitGroup
	ctx     context.Context // ends when it is closed
	end     context.CancelFunc
}

func (d *doorman) guard(listeners []net.Listener, at port, prepare func(context.Context, net.Conn) net.Conn) *entrance {
	e := &entrance{listeners: listeners, prepare: prepare, admitted: make(chan net.Conn)}
	e.ctx, e.end = context.WithCancel(context.Background())
	receive := func(socket net.Conn) {
		if counted, hasRoom := d.receive(socket); hasRoom {
			e.passing.Go(func() { e.pass(d, counted, at) })
		} else {
			socket.Close()
		}
	}
	for _, listener := range listeners {
		d.log.Info("serving proxies", "protocol", at, "address", listener.Addr())
		e.passing.Go(func() { server.AcceptAll(listener, d.log, receive) })
	}
	return e
}

func (e *entrance) pass(d *doorman, socket net.Conn, at port) {
	conn, admitted := d.admit(e.ctx, socket, at)
	if admitted {
		conn = e.prepare(e.ctx, conn)
	}
	if !admitted || conn == nil {
		return
	}
	select {
	case e.admitted <- conn:
	case <-e.ctx.Done():
		conn.Close()
	}
}

func (e *entrance) Accept() (net.Conn, error) {
	select {
	case conn := <-e.admitted:
		return conn, nil
	case <-e.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (e *entrance) Close() error {
	e.end()
	for _, listener := range e.listeners {
		listener.Close()
	}
	return nil
}

func (e *entrance) Addr() net.Addr { return e.listeners[0].Addr() }
