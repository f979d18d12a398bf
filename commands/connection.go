package commands

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/version"
)

func connectionCommands() []command {
	const handshake = noScript | anyTime | fast | noAuth | allowBusy
	return []command{
		{Name: "ping", Arity: -1, Flags: fast | whileSubscribed | reportsDisk, ACL: aclConnection, Run: ping,
			Syntax: "[message]", Summary: "Answers PONG, or the message."},
		{Name: "echo", Arity: 2, Flags: anyTime | fast, ACL: aclConnection, Run: echo,
			Syntax: "message", Summary: "Answers the message."},
		{Name: "select", Arity: 2, Flags: anyTime | fast | logged, ACL: aclConnection, Run: selectDB,
			Syntax: "index", Summary: "Switches to another database."},
		{Name: "hello", Arity: -1, Flags: handshake, ACL: aclConnection, Secret: mayBeHelloCredential, Run: hello,
			Syntax:  "[protover [AUTH username password] [SETNAME clientname]]",
			Summary: "Chooses RESP2 or RESP3, and describes the server."},
		{Name: "auth", Arity: -2, Flags: handshake, ACL: aclConnection, Secret: func(_ [][]byte, i int) bool { return i > 0 }, Run: auth,
			Syntax: "[username] password", Summary: "Authenticates the connection."},
		{Name: "reset", Arity: 1, Flags: handshake | notQueued | whileSubscribed, ACL: aclConnection, Run: reset,
			Summary: "Makes the connection like a new one."},
		{Name: "quit", Arity: -1, Flags: handshake | notQueued | whileSubscribed, ACL: aclConnection, Run: quit,
			Summary: "Closes the connection."},
	}
}

func ping(c *call) error {
	switch {
	case len(c.Args) > 2:
		return errArity(c)
	case c.InSubscribedMode():
		return c.ReplyStrings([]string{"pong", string(bytes.Join(c.Args[1:], nil))})
	case len(c.Args) == 2:
		return echo(c)
	}
	c.Out.Status("PONG")
	return nil
}

func echo(c *call) error {
	c.Out.Bulk(c.Args[1])
	return nil
}

func selectDB(c *call) error {
	db, err := parseDB(c, c.Args[1])
	if errors.Is(err, engine.ErrNoSuchDB) {
		return cmp.Or(notInCluster(c, "SELECT"), err)
	} else if err != nil {
		return err
	}
	c.Tx.DB = db
	return c.OK()
}

func auth(c *call) error {
	user := acl.DefaultName
	switch {
	case len(c.Args) > 3:
		return errSyntax
	case len(c.Args) == 3:
		user = string(c.Args[1])
	case c.Settings().DefaultUser().NoPassword():
		return replyError("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	if err := c.Session.LogIn(user, c.Args[len(c.Args)-1]); err != nil {
		return err
	}
	return c.OK()
}

// mayBeHelloCredential holds even in a malformed request.
func mayBeHelloCredential(args [][]byte, i int) bool { return i > 2 || i == 2 && !is(args[i], "auth") }

func hello(c *call) error {
	resp3 := c.Out.RESP3
	if len(c.Args) > 1 {
		protocol, ok := number.ParseInt(c.Args[1])
		if !ok {
			return replyError("ERR Protocol version is not an integer or out of range")
		}
		if protocol != 2 && protocol != 3 {
			return replyError("NOPROTO unsupported protocol version")
		}
		resp3 = protocol == 3
	}
	credentials, name, err := parseHelloOptions(c.Args[min(2, len(c.Args)):])
	if err == nil && credentials != nil {
		err = c.Session.LogIn(string(credentials[0]), credentials[1])
	}
	if err != nil {
		return err
	}
	if c.Session.NeedsAuth() {
		return replyError("NOAUTH HELLO must be called with the client already authenticated, otherwise the " +
			"HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the " +
			"RESP protocol version at the same time")
	}
	if name != nil {
		c.Session.Labels().Name = string(name)
	}
	c.SetProtocol(resp3)

	c.Out.Map(7)
	textField(c, "server", "redis")
	textField(c, "version", version.Redis)
	intField(c, "proto", protocolNumber(resp3))
	intField(c, "id", c.Session.ID())
	textField(c, "mode", serverMode(c))
	if c.Engine.Node().Following() {
		textField(c, "role", "replica")
	} else {
		textField(c, "role", "master")
	}
	c.Out.BulkString("modules")
	return moduleList(c)
}

func parseHelloOptions(args [][]byte) (credentials [][]byte, name []byte, err error) {
	for len(args) > 0 {
		switch {
		case is(args[0], "auth") && len(args) >= 3:
			credentials, args = args[1:3], args[3:]
		case is(args[0], "setname") && len(args) >= 2:
			name, args = args[1], args[2:]
			if !words.IsPlain(name) {
				return nil, nil, errClientName
			}
		default:
			return nil, nil, errorf("ERR Syntax error in HELLO option '%s'", words.Quote(args[0]))
		}
	}
	return credentials, name, nil
}

func protocolNumber(resp3 bool) int64 {
	if resp3 {
		return 3
	}
	return 2
}

func reset(c *call) error {
	c.ResetSession()
	return c.ReplyStatus("RESET")
}

func quit(c *call) error {
	c.Session.HangUp()
	return c.OK()
}
