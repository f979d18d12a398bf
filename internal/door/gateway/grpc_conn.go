package gateway

import (
	"context"
	"net"
	"sync/atomic"

	"google.golang.org/grpc/peer"
)

// A grpcConn closes when a call has lasted through a whole round of requestTimeout, as one does whose request never
// arrives. grpc-go limits a call only by its client's deadline, and a timer for each would cost as much as deciding it.
type grpcConn struct {
	net.Conn
	cork  *cork
	round atomic.Uint32
	// calls are those in flight, by whether they began in an even or an odd round.
	calls    [2]atomic.Int64
	watchdog watchdog
}

func newGRPCConn(_ context.Context, conn net.Conn) net.Conn {
	c := &grpcConn{Conn: conn, cork: newCork(conn)}
	c.watchdog.start(c, requestTimeout, c.nextRound)
	return c
}

func (c *grpcConn) nextRound() (overdue bool) {
	next := c.round.Load() + 1
	if c.calls[next%2].Load() > 0 {
		return true
	}
	c.round.Store(next)
	return false
}

func (c *grpcConn) Write(data []byte) (int, error) {
	return c.cork.write(data, c.calls[0].Load()+c.calls[1].Load() > 0)
}

func (c *grpcConn) Close() error {
	c.watchdog.stop()
	c.cork.timer.Stop()
	return c.Conn.Close()
}

// A connAddr takes a connection to the handlers of its calls, who are told only its addresses.
type connAddr struct {
	net.Addr
	conn *grpcConn
}

func (c *grpcConn) LocalAddr() net.Addr { return connAddr{c.Conn.LocalAddr(), c} }

// beginCall returns the count from which to take 1 at the call's end.
func beginCall(ctx context.Context) *atomic.Int64 {
	from, _ := peer.FromContext(ctx)
	c := from.LocalAddr.(connAddr).conn
	calls := &c.calls[c.round.Load()%2]
	calls.Add(1)
	return calls
}
