package server

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"time"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/util/hangup"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/yield"
)

const (
	// lastWords is how long the last bytes of a connection may take to go out.
	lastWords = 100 * time.Millisecond
	// A client whose reads are this long may never run out of input, so it gives way to others after each turn.
	longRead = readBufferSize * 3 / 4
	turn     = 200 * time.Microsecond
)

// A conn is one client's connection, served by one goroutine.
type conn struct {
	net.Conn
	server  *Server
	session *commands.Session
	in      inbox
	out     outbox
	// writeNow writes what the socket takes without waiting. It is nil unless
	// the connection's goroutine is on the fast path.
	writeNow func([]byte) (written int)
	// inThisTurn is the time spent on long reads since it last gave way.
	inThisTurn time.Duration

	// Other goroutines interrupt a read with a deadline, and say why here.
	interrupts     lockorder.Mutex[lockorder.Leaf] // guards woken, aborted and the read deadline
	woken, aborted bool
}

// serve does little itself, since what it calls must fit the 2 KB that a goroutine's stack begins with. See [stacks].
func (s *Server) serve(socket net.Conn) {
	var c *conn
	var keepRunning func() bool
	admitted := s.stacks.run(func() bool {
		c = s.newConn(socket)
		keepRunning = context.AfterFunc(s.ctx, c.abortSoon)
		c.session = s.Engine.NewSession(c)
		return !c.session.TurnedAway()
	})
	defer keepRunning()
	if admitted {
		c.readToEnd()
	}
	c.out.close() // first, so that CLIENT KILL can reach a client that does not read
	c.session.Close()
}

func (s *Server) newConn(socket net.Conn) *conn {
	c := &conn{Conn: socket, server: s, in: inbox{pool: &s.buffers}}
	c.out.socket, c.out.progress = socket, func() { c.session.Touch() }
	return c
}

// readToEnd serves the connection until it ends. Wake stops the reading only for a moment.
func (c *conn) readToEnd() {
	for open := true; open; {
		hasFastPath := c.readFast()
		if !hasFastPath {
			c.readPortably()
		}
		woken := c.takeWake()
		if !woken {
			return
		}
		open = c.server.stacks.run(func() bool { return c.received(0) })
	}
}

func (c *conn) readPortably() {
	for {
		n, err := c.Read(c.space())
		if !c.received(n) || err != nil {
			return
		}
	}
}

func (c *conn) space() []byte { return c.in.space(c.server.settings.Load().QueryBufferLimit) }

// received serves what the n bytes just read complete, and reports whether to go on.
func (c *conn) received(n int) bool {
	if n >= longRead {
		return c.serveInTurns(n)
	}
	return c.serveInput(n)
}

func (c *conn) serveInput(n int) bool {
	consumed, open := c.session.Serve(c.in.filled(n))
	c.in.discard(consumed)
	return open && c.server.ctx.Err() == nil
}

func (c *conn) serveInTurns(n int) bool {
	started := time.Now()
	open := c.serveInput(n)
	c.inThisTurn += time.Since(started)
	if c.inThisTurn >= turn {
		c.inThisTurn = 0
		yield.ToNetwork()
	}
	return open
}

// LocalAddr gives a Unix socket the port 0, as Redis does.
func (c *conn) LocalAddr() net.Addr {
	if local, ok := c.Conn.LocalAddr().(*net.UnixAddr); ok {
		return &net.UnixAddr{Net: local.Net, Name: local.Name + ":0"}
	}
	return c.Conn.LocalAddr()
}

// RemoteAddr names a Unix socket's client after the socket, as Redis does.
func (c *conn) RemoteAddr() net.Addr {
	if _, ok := c.Conn.(*net.UnixConn); ok {
		return c.LocalAddr()
	}
	return c.Conn.RemoteAddr()
}

// Send never waits, so a client may write any number of requests before it reads.
func (c *conn) Send(replies []byte) { c.out.send(replies, c.writeNow) }

// Queue implements [commands.Conn].
func (c *conn) Queue(pushes []byte) { c.out.send(pushes, nil) }

// Deliver is Queue for a goroutine that may itself write to the socket.
func (c *conn) Deliver(pushes []byte) { c.out.deliver(pushes) }

// IsSecure reports whether the client speaks TLS.
func (c *conn) IsSecure() bool {
	_, secure := c.Conn.(*tls.Conn)
	return secure
}

// PeerIsGone may be called from any goroutine.
func (c *conn) PeerIsGone() bool { return hangup.Happened(c.Conn) }

// Unsent implements [commands.Conn].
func (c *conn) Unsent() int { return int(c.out.unsent.Load()) }

// Abort makes the connection's goroutines give up. Closing the socket instead
// would wait for a request in progress, which may be waiting for the caller.
func (c *conn) Abort() {
	c.interrupt(&c.aborted)
	_ = c.SetWriteDeadline(time.Unix(1, 0))
}

// abortSoon stops reading, and leaves a moment for the last replies to go out.
func (c *conn) abortSoon() {
	c.interrupt(&c.aborted)
	_ = c.SetWriteDeadline(time.Now().Add(lastWords))
}

// Wake implements [commands.Conn].
func (c *conn) Wake() { c.interrupt(&c.woken) }

func (c *conn) interrupt(reason *bool) {
	c.interrupts.Lock()
	defer c.interrupts.Unlock()
	*reason = true
	_ = c.SetReadDeadline(time.Unix(1, 0))
}

// takeWake reports whether reading has ended only for Wake, and lets it go on.
func (c *conn) takeWake() bool {
	c.interrupts.Lock()
	defer c.interrupts.Unlock()
	woken := c.woken && !c.aborted
	c.woken = false
	if !woken {
		return false
	}
	err := c.SetReadDeadline(time.Time{})
	return err == nil
}

// TakeOutput implements [commands.Conn].
func (c *conn) TakeOutput() io.Writer {
	c.out.close()
	return c.Conn
}
