package commands

import (
	"errors"
	"slices"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/words"
)

func replicationCommands() []command {
	const changesRole = admin | noScript | stale | noAsyncLoading | exclusive
	const feeds = admin | noScript | noAsyncLoading | noMulti | endsBatch
	const primary = "<host port | NO ONE>"
	return []command{
		{Name: "replicaof", Arity: 3, Flags: changesRole, Run: replicaOf,
			Syntax: primary, Summary: "Follows a primary, whose data replaces this server's, or becomes a primary."},
		{Name: "slaveof", Arity: 3, Flags: changesRole, Run: replicaOf,
			Syntax: primary, Summary: "Is the older name of REPLICAOF."},
		{Name: "failover", Arity: -1, Flags: admin | noScript | stale | exclusive, Run: failover,
			Syntax:  "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
			Summary: "Pauses writes until a replica has them all, and then swaps roles with it."},
		{Name: "role", Arity: 1, Flags: noScript | anyTime | fast, ACL: aclAdmin | aclDangerous, Run: role,
			Summary: "Tells whether this is a primary or a replica, and how far it is."},
		{Name: "replconf", Arity: -1, Flags: admin | noScript | anyTime | allowBusy, Run: replConf,
			Syntax: "[option value [option value ...]]", Summary: "Describes a replica to its primary."},
		{Name: "psync", Arity: -3, Flags: feeds, Run: partialSync,
			Syntax: "replicationid offset [FAILOVER]", Summary: "Asks for the stream of writes from an offset on, or else after a snapshot."},
		{Name: "sync", Arity: 1, Flags: feeds, Run: legacySync,
			Summary: "Asks for a snapshot, and the stream of writes after it."},
	}
}

func replicaOf(c *call) error {
	if hasGivenRole(c) {
		return replyError("ERR REPLICAOF not allowed in cluster mode.")
	}
	if c.Engine.Node().FailingOver() {
		return replyError("ERR REPLICAOF not allowed while failing over.")
	}
	primary, err := config.ParseAddress(string(c.Args[1]), string(c.Args[2]))
	switch {
	case errors.Is(err, config.ErrPort):
		return replyError("ERR Invalid master port")
	case err != nil:
		return replyError("ERR Invalid master host")
	}
	changed := c.SetPrimary(primary)
	if !changed {
		return c.ReplyStatus("OK Already connected to specified master")
	}
	return c.OK()
}

func replConf(c *call) error {
	if len(c.Args)%2 == 0 {
		return errSyntax
	}
	replica := c.Session.Replica()
	for pair := range slices.Chunk(c.Args[1:], 2) {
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
			flag, err := parseIntBetween(value, 0, 1)
			if err != nil {
				return err
			}
			replica.OnlySnapshot = flag == 1
		case (is(option, "ack") || is(option, "getack")) && !c.Nested():
			return nil // Redis answers neither
		default:
			return errorf("ERR Unrecognized REPLCONF option: %s", words.Quote(option))
		}
	}
	return c.OK()
}

func partialSync(c *call) error {
	id := string(c.Args[1])
	if len(c.Args) > 3 && is(c.Args[3], "failover") {
		if err := takeOver(c, id); err != nil {
			return err
		}
	}
	next, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	return becomeReplica(c, id, next-1) // Redis counts bytes from 1
}

func legacySync(c *call) error {
	c.Session.Replica().Legacy = true
	return becomeReplica(c, "?", -1)
}

// becomeReplica writes no reply: the feed answers, once the batch has ended.
func becomeReplica(c *call, id string, offset int64) error {
	if err := c.Session.BecomeReplica(id, offset); err != nil {
		return errorf("NOMASTERLINK %v", err)
	}
	return nil
}
