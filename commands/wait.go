package commands

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/replication"
	"github.com/cellserver/cellserver/internal/util/number"
)

func waitCommands() []command {
	return []command{
		{Name: "wait", Arity: 3, Flags: blocking | endsBatch, ACL: aclConnection, Run: wait,
			Syntax:  "numreplicas timeout",
			Summary: "Waits until that many replicas have every write so far, or for that many milliseconds, and counts those that have."},
		{Name: "waitaof", Arity: 4, Flags: blocking | endsBatch, ACL: aclConnection, Run: waitForLogs,
			Syntax: "numlocal numreplicas timeout",
			Summary: "Waits until every write so far is synced in this server's log and those of that many replicas, " +
				"or for that many milliseconds, and counts the logs that have it."},
	}
}

func wait(c *call) error {
	node := c.Engine.Node()
	if node.Following() {
		return replyError("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 " +
			"if a replica is configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	wanted, err := parseInt(c.Args[1])
	if err != nil {
		return err
	}
	timeout, err := parseTimeout(c, c.Args[2])
	if err != nil {
		return err
	}
	mark := node.LastWrite()
	if count := node.Confirmations(mark); count >= wanted || c.Nested() {
		return c.ReplyInt(count)
	}
	c.Wait(timeout, func(ctx context.Context) func(*call) error {
		count, err := node.Wait(ctx, mark, wanted)
		if err != nil {
			return engine.UnblockedByRole
		}
		return func(c *call) error { return c.ReplyInt(count) }
	})
	return nil
}

const errNoLogToWaitFor replyError = "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."

func waitForLogs(c *call) error {
	wanted, err := parseCopies(c.Args[1], c.Args[2])
	if err != nil {
		return err
	}
	timeout, err := parseTimeout(c, c.Args[3])
	node := c.Engine.Node()
	switch {
	case err != nil:
		return err
	case node.Following():
		return replyError("ERR WAITAOF cannot be used with replica instances. " +
			"Please also note that writes to replicas are just local and are not propagated.")
	case wanted.Local > 0 && !c.Settings().AppendOnly:
		return errNoLogToWaitFor
	}
	mark := node.LastWriteToSync()
	if copies := node.SyncedCopies(mark); copies.Covers(wanted) || c.Nested() {
		return replyCopies(c, copies)
	}
	c.Wait(timeout, func(ctx context.Context) func(*call) error {
		copies, err := node.WaitSynced(ctx, mark, wanted)
		switch {
		case errors.Is(err, replication.ErrLogOff):
			return func(*call) error { return errNoLogToWaitFor }
		case err != nil:
			return engine.UnblockedByRole
		}
		return func(c *call) error { return replyCopies(c, copies) }
	})
	return nil
}

func parseCopies(localArg, replicasArg []byte) (copies replication.Copies, err error) {
	local, err := parseIntBetween(localArg, 0, 1)
	if err != nil {
		return copies, err
	}
	replicas, err := parseCount(replicasArg)
	return replication.Copies{Local: local, Replicas: replicas}, err
}

func replyCopies(c *call, copies replication.Copies) error {
	c.Out.Array(2)
	c.Out.Int(copies.Local)
	return c.ReplyInt(copies.Replicas)
}

const errTimeoutRange replyError = "ERR timeout is out of range"

func parseTimeout(c *call, arg []byte) (time.Duration, error) {
	millis, ok := number.ParseInt(arg)
	if !ok {
		return 0, replyError("ERR timeout is not an integer or out of range")
	}
	return timeoutOf(c, millis)
}

// timeoutOf takes 0 as for ever.
func timeoutOf(c *call, millis int64) (time.Duration, error) {
	const forever = math.MaxInt64 / int64(time.Millisecond)
	switch {
	case millis < 0:
		return 0, replyError("ERR timeout is negative")
	case millis > math.MaxInt64-c.Tx.NowMillis():
		return 0, errTimeoutRange
	case millis > 0 && millis < forever:
		return time.Duration(millis) * time.Millisecond, nil
	}
	return math.MaxInt64, nil
}
