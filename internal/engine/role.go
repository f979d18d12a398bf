package engine

import (
	"cmp"
	"errors"
	"net"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/keyspace"
)

// The kinds of session at the two ends of a link, as Redis names them.
const (
	ReplicaPeer = "replica"
	PrimaryPeer = "master"
)

// SetPrimary makes this server a replica or, with the zero address, a primary.
// It needs an exclusive transaction.
func (c *Call) SetPrimary(primary config.Address) (changed bool) {
	return c.Engine.setPrimary(c.Tx, primary)
}

func (e *Engine) setPrimary(tx *keyspace.Tx, primary config.Address) (changed bool) {
	_ = e.host.Settings.Update(func(next *config.Settings) error { // for rewriting the file; never fails
		if !next.UsesEtcd() {
			next.ReplicaOf = primary
		}
		return nil
	})
	if primary.IsSet() {
		e.unblockAllByRole()
		return e.node.Follow(tx, primary)
	}
	e.node.Promote(tx)
	return true
}

func (e *Engine) isStale() bool {
	return e.node.Following() && !e.node.LinkUp() && !e.host.Settings.Load().ServeStale
}

// Replica is what the client has said of itself, before it asks for the stream.
func (s *Session) Replica() *replication.Replica {
	if s.replica == nil {
		s.replica = new(replication.Replica)
	}
	return s.replica
}

// BecomeReplica hands the connection to a feed, which answers once the batch has
// ended. It is for a row with the flag EndsBatch.
func (s *Session) BecomeReplica(id string, offset int64) error {
	replica := *s.Replica()
	if replica.Run != "" && !s.engine.View().IsPrimaryIn(replica.Epoch) {
		return errors.New("this node is not the primary that the replica expects")
	}
	host, _, _ := net.SplitHostPort(s.conn.RemoteAddr().String())
	replica.IP = cmp.Or(replica.IP, host)
	feed, err := s.engine.node.NewFeed(replica, id, offset, s.conn.Abort)
	if err != nil {
		return err
	}
	s.feed, s.profile.Peer = feed, ReplicaPeer
	return nil
}

// hearReplica takes a replica's acknowledgements. It runs no command and passes no
// gate, so that a script or a shutdown does not make the replica seem silent.
func (s *Session) hearReplica(requests []Request) {
	ack := replication.NoAck()
	for _, r := range requests {
		ack.Hear(r.Args)
	}
	s.feed.Heard(ack)
	s.Touch()
}
