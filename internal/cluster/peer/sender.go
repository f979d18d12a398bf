package peer

import (
	"context"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/hangup"
)

// A sender keeps one connection to one run of a node, for one goroutine.
type sender struct {
	settings *config.Store
	to       *layout.Node
	conn     *conn
}

func (s *sender) hangUp() {
	if s.conn != nil {
		s.conn.close()
		s.conn = nil
	}
}

// connect makes sure of the node, and of a connection that it may have closed as idle.
func (s *sender) connect(ctx context.Context) (err error) {
	if s.conn != nil && !hangup.Happened(s.conn.socket) && (time.Since(s.conn.used) < longestIdle || s.greet(ctx) == nil) {
		return nil
	}
	s.hangUp()
	if s.conn, err = dial(ctx, s.settings.Load(), s.to); err != nil {
		return err
	}
	return s.greet(ctx)
}

func (s *sender) greet(ctx context.Context) error {
	return s.conn.within(ctx, func() error {
		_, err := s.conn.ask(ownership.Request{Kind: ownership.Greet, Run: s.to.Run})
		return err
	})
}

// A signal wakes a sender's goroutine, now or when that next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
