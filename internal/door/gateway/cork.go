package gateway

import (
	"math"
	"net"
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

const (
	longestCork = 200 * time.Microsecond
	mostCorked  = 4 << 10 // bytes
)

// A cork keeps answers back for a moment while more are about to follow. grpc-go writes whenever
// it is scheduled between two of them, and a write costs as much as ten decisions.
type cork struct {
	conn  net.Conn
	timer *time.Timer
	lock  lockorder.Mutex[lockorder.Leaf] // guards kept, and the order of writes
	kept  []byte
}

func newCork(conn net.Conn) *cork {
	c := &cork{conn: conn}
	c.timer = time.AfterFunc(math.MaxInt64, func() {
		if _, err := c.write(nil, false); err != nil {
			conn.Close()
		}
	})
	return c
}

func (c *cork) write(data []byte, moreFollows bool) (int, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	wasEmpty, fits := len(c.kept) == 0, len(c.kept)+len(data) <= mostCorked
	switch {
	case moreFollows && fits:
		c.kept = append(c.kept, data...)
		if wasEmpty {
			c.timer.Reset(longestCork)
		}
		return len(data), nil
	case wasEmpty:
		return c.conn.Write(data)
	}
	c.timer.Stop()
	all := append(c.kept, data...)
	c.kept = c.kept[:0]
	if _, err := c.conn.Write(all); err != nil {
		return 0, err
	}
	return len(data), nil
}
