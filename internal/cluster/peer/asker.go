package peer

import (
	"context"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// longestIdle is shorter than any timeout that the other node can have. A request cannot be sent twice, so it must not meet a closed connection.
const longestIdle = 900 * time.Millisecond

// An Asker implements [ownership.Peers].
type Asker struct {
	Settings *config.Store

	lock lockorder.Mutex[lockorder.Leaf] // guards idle
	idle []idleConn
}

type idleConn struct {
	*conn
	run string
}

// Ask may be called from any goroutine.
func (a *Asker) Ask(ctx context.Context, to *layout.Node, r ownership.Request) (reply ownership.Reply, err error) {
	settings := a.Settings.Load()
	patience := settings.Lease() / 4
	if r.Kind.IsOfMove() {
		patience = time.Duration(settings.ReplTimeout) * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c := a.takeIdle(r.Run)
	if c == nil {
		if c, err = dial(ctx, settings, to); err != nil {
			return reply, err
		}
	}
	err = c.within(ctx, func() (err error) {
		reply, err = c.ask(r)
		return err
	})
	if err != nil {
		c.close()
		return reply, err
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	a.idle = append(a.idle, idleConn{c, r.Run})
	return reply, nil
}

func (a *Asker) takeIdle(run string) *conn {
	a.CloseIdle(longestIdle)
	a.lock.Lock()
	defer a.lock.Unlock()
	i := slices.IndexFunc(a.idle, func(c idleConn) bool { return c.run == run })
	if i < 0 {
		return nil
	}
	c := a.idle[i].conn
	a.idle = slices.Delete(a.idle, i, i+1)
	return c
}

// CloseIdle closes the connections that have not been used for so long.
func (a *Asker) CloseIdle(length time.Duration) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.idle = slices.DeleteFunc(a.idle, func(c idleConn) bool {
		stale := time.Since(c.used) >= length
		if stale {
			c.close()
		}
		return stale
	})
}
