package commands

import (
	"cmp"
	"errors"
	"net"
	"slices"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

// The kinds of session at the two ends of a link, as CLIENT LIST names them.
const replicaPeer, primaryPeer = "replica", "master"

func replicationCommands() []command {
	const changesRole = admin | noScript | stale | noAsyncLoading | exclusive
	const feeds = admin | noScript | noAsyncLoading | noMulti | endsBatch
	const primary = "<host port | NO ONE>"
	return []command{
		{name: "replicaof", arity: 3, flags: changesRole, run: replicaOf,
			syntax: primary, summary: "Follows a primary, whose data replaces this server's, or becomes a primary."},
		{name: "slaveof", arity: 3, flags: changesRole, run: replicaOf,
			syntax: primary, summary: "Is the older name of REPLICAOF."},
		{name: "role", arity: 1, flags: noScript | anyTime | fast, acl: aclAdmin | aclDangerous, run: role,
			summary: "Tells whether this is a primary or a replica, and how far it is."},
		{name: "replconf", arity: -1, flags: admin | noScript | anyTime | allowBusy, run: replConf,
			syntax: "[option value [option value ...]]", summary: "Describes a replica to its primary."},
		{name: "psync", arity: -3, flags: feeds, run: partialSync,
			syntax: "replicationid offset [FAILOVER]", summary: "Asks for the stream of writes from an offset on, or else after a snapshot."},
		{name: "sync", arity: 1, flags: feeds, run: legacySync,
			summary: "Asks for a snapshot, and the stream of writes after it."},
	}
}

func replicaOf(c *call) error {
	primary, err := config.ParseAddress(string(c.args[1]), string(c.args[2]))
	switch {
	case errors.Is(err, config.ErrPort):
		return replyError("ERR Invalid master port")
	case err != nil:
		return replyError("ERR Invalid master host")
	case !c.setPrimary(primary):
		return c.replyStatus("OK Already connected to specified master")
	}
	return c.ok()
}

// setPrimary needs an exclusive transaction.
func (c *call) setPrimary(primary config.Address) (changed bool) {
	_ = c.engine.host.Settings.Update(func(next *config.Settings) error { // for CONFIG REWRITE; never fails
		next.ReplicaOf = primary
		return nil
	})
	if primary.IsSet() {
		return c.engine.node.Follow(c.tx, primary)
	}
	c.engine.node.Promote(c.tx)
	return true
}

func replConf(c *call) error {
	if len(c.args)%2 == 0 {
		return errSyntax
	}
	replica := &c.session.replica
	for pair := range slices.Chunk(c.args[1:], 2) {
		switch option, value := pair[0], pair[1]; {
		case is(option, "listening-port"):
			port, err := parseInt(value)
			if err != nil {
				return err
			}
			replica.Port = port
		case is(option, "ip-address"):
			if !config.IsHost(string(value)) {
				return replyError("ERR REPLCONF ip-address must be a name or an IP address")
			}
			replica.IP = string(value)
		case is(option, "capa"):
			replica.TakesEndMark = replica.TakesEndMark || is(value, "eof")
		case is(option, "rdb-only"):
			flag, err := parseInt(value)
			if err != nil {
				return err
			} else if flag != 0 && flag != 1 {
				return replyError("ERR value is out of range, value must between 0 and 1")
			}
			replica.OnlySnapshot = flag == 1
		case (is(option, "ack") || is(option, "getack")) && !c.inExec:
			return nil // Redis answers neither
		default:
			return errorf("ERR Unrecognized REPLCONF option: %s", words.Quote(option))
		}
	}
	return c.ok()
}

func partialSync(c *call) error {
	id := string(c.args[1])
	if len(c.args) > 3 && is(c.args[3], "failover") {
		if err := c.takeOver(id); err != nil {
			return err
		}
	}
	next, err := parseInt(c.args[2])
	if err != nil {
		return err
	}
	return c.becomeReplica(id, next-1) // Redis counts bytes from 1
}

// takeOver is for a Redis primary that has been told FAILOVER, and now asks to follow this replica.
func (c *call) takeOver(id string) (err error) {
	c.tx.Exclusively(func() {
		switch status := c.engine.node.Status(); {
		case status.Link == nil:
			err = replyError("ERR PSYNC FAILOVER can't be sent to a master.")
		case status.ID != id:
			err = replyError("ERR PSYNC FAILOVER replid must match my replid.")
		default:
			c.setPrimary(config.Address{})
		}
	})
	return err
}

func legacySync(c *call) error {
	c.session.replica.Legacy = true
	return c.becomeReplica("?", -1)
}

// becomeReplica writes no reply: the feed answers, once the batch has ended.
func (c *call) becomeReplica(id string, offset int64) error {
	s := c.session
	replica := s.replica
	host, _, _ := net.SplitHostPort(s.conn.RemoteAddr().String())
	replica.IP = cmp.Or(replica.IP, host)
	feed, err := c.engine.node.NewFeed(replica, id, offset, s.conn.Abort)
	if err != nil {
		return replyError("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	s.feed, s.peer = feed, replicaPeer
	return nil
}

// hearReplica takes a replica's acknowledgements. It runs no command and takes no
// lock, so that a script or a shutdown does not make the replica seem silent.
func (s *Session) hearReplica(requests []request) {
	acknowledged := int64(-1)
	for _, r := range requests {
		if len(r.args) >= 3 && is(r.args[0], "replconf") && is(r.args[1], "ack") {
			if offset, ok := number.ParseInt(r.args[2]); ok {
				acknowledged = max(acknowledged, offset)
			}
		}
	}
	s.feed.Heard(acknowledged)
	s.Touch()
}
