package commands

import (
	"github.com/cellserver/cellserver/internal/engine"
)

func clientModeCommands() []command {
	return []command{
		{Name: "client|reply", Arity: 3, Flags: ownClient, ACL: aclConnection, Run: clientReply,
			Syntax: "<ON | OFF | SKIP>", Summary: "Turns the connection's replies off or on, or leaves out the next one."},
		{Name: "client|no-touch", Arity: 3, Flags: ownClient, ACL: aclConnection, Run: clientNoTouch,
			Syntax: "<ON | OFF>", Summary: "Keeps the connection's reads, other than TOUCH, from counting as a use of their keys."},
		{Name: "client|no-evict", Arity: 3, Flags: ownClient | admin, ACL: aclConnection, Run: clientNoEvict,
			Syntax: "<ON | OFF>", Summary: "Only shows in CLIENT LIST, since no client is ever evicted."},
		{Name: "client|unblock", Arity: -3, Flags: ownClient | admin, ACL: aclConnection, Run: clientUnblock,
			Syntax: "client-id [TIMEOUT | ERROR]", Summary: "Ends the wait of a blocked client."},
	}
}

func parseOnOrOff(arg []byte) (on bool, err error) {
	if !is(arg, "on") && !is(arg, "off") {
		return false, errSyntax
	}
	return is(arg, "on"), nil
}

func clientReply(c *call) error {
	switch mode := c.Args[2]; {
	case is(mode, "on"):
		c.Session.SetReplyMode(engine.ReplyToAll)
	case is(mode, "off"):
		c.Session.SetReplyMode(engine.ReplyToNone)
	case is(mode, "skip"):
		c.Session.SetReplyMode(engine.SkipNextReply)
	default:
		return errSyntax
	}
	return c.OK()
}

func clientNoTouch(c *call) error {
	on, err := parseOnOrOff(c.Args[2])
	if err != nil {
		return err
	}
	c.Tx.NoTouch = on
	return c.OK()
}

func clientNoEvict(c *call) error {
	on, err := parseOnOrOff(c.Args[2])
	if err != nil {
		return err
	}
	c.Session.Labels().NoEvict = on
	return c.OK()
}

func clientUnblock(c *call) error {
	var failure error
	switch {
	case len(c.Args) > 4:
		return errSubcommandArity(c)
	case len(c.Args) == 3 || is(c.Args[3], "timeout"):
	case is(c.Args[3], "error"):
		failure = replyError("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	default:
		return replyError("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := parseInt(c.Args[2])
	if err != nil {
		return err
	}
	s := c.Engine.Session(id)
	if s == nil {
		return c.ReplyFlag(false)
	}
	return c.ReplyFlag(s.Unblock(failure))
}
