package gateway

import (
	"bufio"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// tick is the grain of the time limits on an HTTP connection.
const tick = 5 * time.Second

// An httpConn closes when it stays in a state for too long. The timeouts of net/http
// would set four timers for each request, which costs as much as deciding it.
type httpConn struct {
	net.Conn
	// input holds what has been looked at, but not taken.
	input     *bufio.Reader
	ticksLeft atomic.Int64
	watchdog  watchdog
}

func newHTTPConn(conn net.Conn) *httpConn {
	c := &httpConn{Conn: conn, input: bufio.NewReader(conn)}
	c.enter(http.StateNew)
	c.watchdog.start(c, tick, c.countDown)
	return c
}

func (c *httpConn) enter(state http.ConnState) {
	limits := [...]time.Duration{http.StateNew: readTimeout, http.StateActive: requestTimeout, http.StateIdle: idleTimeout, http.StateClosed: 0}
	c.ticksLeft.Store(int64(limits[state] / tick))
}

func (c *httpConn) countDown() (overdue bool) { return c.ticksLeft.Add(-1) < 0 }

func (c *httpConn) Read(data []byte) (int, error) { return c.input.Read(data) }

func (c *httpConn) Close() error {
	c.watchdog.stop()
	return c.Conn.Close()
}

// CloseWrite lets net/http get a reply out to a client whose request it has not read whole.
func (c *httpConn) CloseWrite() error { return closeWrite(c.Conn) }

func closeWrite(conn net.Conn) error {
	if half, can := conn.(interface{ CloseWrite() error }); can {
		return half.CloseWrite()
	}
	return nil
}
