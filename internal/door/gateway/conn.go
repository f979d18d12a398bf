package gateway

import (
	"crypto/tls"
	"math"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// tick is the grain of the time limits on an HTTP connection.
const tick = 5 * time.Second

// A countedConn is among the open ones until it is closed.
type countedConn struct {
	net.Conn
	open    *atomic.Int64
	closing sync.Once

	// These are only for HTTP.
	ticksLeft atomic.Int64
	ticker    *time.Timer
}

func (c *countedConn) Close() error {
	c.closing.Do(func() { c.open.Add(-1) })
	return c.Conn.Close()
}

// CloseWrite lets net/http get a reply out to a client whose request it has not read whole.
func (c *countedConn) CloseWrite() error {
	if tcp, is := c.Conn.(*net.TCPConn); is {
		return tcp.CloseWrite()
	}
	return nil
}

// limitTime is a server's ConnState, and closes a connection that stays in a state for too long.
// The server's own timeouts would set four timers for each request, which costs as much as deciding it.
func limitTime(conn net.Conn, state http.ConnState) {
	if secure, is := conn.(*tls.Conn); is {
		conn = secure.NetConn()
	}
	c := conn.(*countedConn)
	switch state {
	case http.StateNew:
		c.ticksLeft.Store(int64(readTimeout / tick))
		c.ticker = time.AfterFunc(math.MaxInt64, c.countDown) // which needs the field
		c.ticker.Reset(tick)
	case http.StateActive:
		c.ticksLeft.Store(int64(requestTimeout / tick))
	case http.StateIdle:
		c.ticksLeft.Store(int64(idleTimeout / tick))
	default:
		c.ticksLeft.Store(0)
		c.ticker.Stop()
	}
}

func (c *countedConn) countDown() {
	if c.ticksLeft.Add(-1) < 0 {
		c.Close()
	} else {
		c.ticker.Reset(tick)
	}
}
