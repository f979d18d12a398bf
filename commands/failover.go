package commands

import (
	"math"
	"time"

	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/replication"
)

func failover(c *call) error {
	if hasGivenRole(c) {
		return replyError("ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.")
	}
	node := c.Engine.Node()
	if len(c.Args) == 2 && is(c.Args[1], "abort") {
		aborted := node.AbortFailover(c.Tx)
		if !aborted {
			return replyError("ERR No failover in progress.")
		}
		return c.OK()
	}
	options, err := parseFailover(c.Args[1:])
	if err != nil {
		return err
	}
	if err := node.BeginFailover(c.Tx, options); err != nil {
		return errorf("ERR %v", err)
	}
	return c.OK()
}

func parseFailover(args [][]byte) (o replication.FailoverOptions, err error) {
	for len(args) > 0 && err == nil {
		switch option := args[0]; {
		case is(option, "timeout") && len(args) > 1 && o.Timeout == 0:
			o.Timeout, err = parseFailoverTimeout(args[1])
			args = args[2:]
		case is(option, "to") && len(args) > 2 && o.Target == nil:
			o.Target = &config.Address{Host: string(args[1])}
			o.Target.Port, err = parseInt(args[2])
			args = args[3:]
		case is(option, "force") && !o.Force:
			o.Force = true
			args = args[1:]
		default:
			err = errSyntax
		}
	}
	return o, err
}

func parseFailoverTimeout(arg []byte) (time.Duration, error) {
	const longest = math.MaxInt64 / int64(time.Millisecond)
	millis, err := parseInt(arg)
	if err == nil && millis <= 0 {
		err = replyError("ERR FAILOVER timeout must be greater than 0")
	}
	return time.Duration(min(millis, longest)) * time.Millisecond, err
}

// takeOver is for a primary that has been told FAILOVER, and now asks to follow this replica.
func takeOver(c *call, id string) (err error) {
	c.Tx.Exclusively(func() {
		switch status := c.Engine.Node().Status(); {
		case hasGivenRole(c):
			err = replyError("ERR PSYNC FAILOVER is not allowed in cluster mode.")
		case status.Link == nil:
			err = replyError("ERR PSYNC FAILOVER can't be sent to a master.")
		case status.ID != id:
			err = replyError("ERR PSYNC FAILOVER replid must match my replid.")
		case status.Failover == replication.NoFailover: // or else it is refused the stream next
			c.SetPrimary(config.Address{})
		}
	})
	return err
}
