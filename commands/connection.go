package commands

import (
	"bytes"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/internal/version"
)

func connectionCommands() []command {
	const handshake = noScript | anyTime | fast | noAuth | allowBusy
	return []command{
		{name: "ping", arity: -1, flags: fast | whileSubscribed, acl: aclConnection, run: ping,
			syntax: "[message]", summary: "Answers PONG, or the message."},
		{name: "echo", arity: 2, flags: anyTime | fast, acl: aclConnection, run: echo,
			syntax: "message", summary: "Answers the message."},
		{name: "select", arity: 2, flags: anyTime | fast, acl: aclConnection, run: selectDB,
			syntax: "index", summary: "Switches to another database."},
		{name: "hello", arity: -1, flags: handshake, acl: aclConnection, run: hello,
			syntax:  "[protover [AUTH username password] [SETNAME clientname]]",
			summary: "Chooses RESP2 or RESP3, and describes the server."},
		{name: "auth", arity: -2, flags: handshake, acl: aclConnection, run: auth,
			syntax: "[username] password", summary: "Authenticates the connection."},
		{name: "reset", arity: 1, flags: handshake | notQueued | whileSubscribed, acl: aclConnection, run: reset,
			summary: "Makes the connection like a new one."},
		{name: "quit", arity: -1, flags: handshake | notQueued | whileSubscribed, acl: aclConnection, run: quit,
			summary: "Closes the connection."},
	}
}

func ping(c *call) error {
	switch {
	case len(c.args) > 2:
		return errArity(c.cmd.name)
	case c.inSubscribedMode():
		return c.replyStrings([]string{"pong", string(bytes.Join(c.args[1:], nil))})
	case len(c.args) == 2:
		return echo(c)
	}
	c.out.Status("PONG")
	return nil
}

func echo(c *call) error {
	c.out.Bulk(c.args[1])
	return nil
}

func selectDB(c *call) error {
	db, err := c.parseDB(c.args[1])
	if err != nil {
		return err
	}
	c.tx.DB = db
	return c.ok()
}

func auth(c *call) error {
	user := acl.DefaultName
	switch {
	case len(c.args) > 3:
		return errSyntax
	case len(c.args) == 3:
		user = string(c.args[1])
	case c.settings().DefaultUser().NoPassword():
		return replyError("ERR AUTH <password> called without any password configured for the default user. " +
			"Are you sure your configuration is correct?")
	}
	if err := c.session.logIn(user, c.args[len(c.args)-1]); err != nil {
		return err
	}
	return c.ok()
}

func hello(c *call) error {
	resp3 := c.out.RESP3
	if len(c.args) > 1 {
		protocol, ok := number.ParseInt(c.args[1])
		if !ok {
			return replyError("ERR Protocol version is not an integer or out of range")
		}
		if protocol != 2 && protocol != 3 {
			return replyError("NOPROTO unsupported protocol version")
		}
		resp3 = protocol == 3
	}
	credentials, name, err := parseHelloOptions(c.args[min(2, len(c.args)):])
	if err == nil && credentials != nil {
		err = c.session.logIn(string(credentials[0]), credentials[1])
	}
	if err != nil {
		return err
	}
	if c.session.needsAuth() {
		return replyError("NOAUTH HELLO must be called with the client already authenticated, otherwise the " +
			"HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the " +
			"RESP protocol version at the same time")
	}
	if name != nil {
		c.session.name = string(name)
	}
	c.setProtocol(resp3)

	c.out.Map(7)
	c.textField("server", "redis")
	c.textField("version", version.Redis)
	c.intField("proto", protocolNumber(resp3))
	c.intField("id", c.session.id)
	c.textField("mode", "standalone")
	if c.engine.node.Following() {
		c.textField("role", "replica")
	} else {
		c.textField("role", "master")
	}
	c.out.BulkString("modules")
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

// textField writes a pair of a map.
func (c *call) textField(name, text string) {
	c.out.BulkString(name)
	c.out.BulkString(text)
}

// intField writes a pair of a map.
func (c *call) intField(name string, n int64) {
	c.out.BulkString(name)
	c.out.Int(n)
}

func reset(c *call) error {
	c.dropTransaction()
	c.engine.monitors.set(c.session, false)
	c.session.unsubscribeAll()
	c.session.stopTracking()
	c.writePushes()
	c.tx.DB = 0
	c.setProtocol(false)
	c.session.name = ""
	c.session.logOut()
	c.out.Status("RESET")
	return nil
}

func quit(c *call) error {
	c.session.closing = true
	return c.ok()
}
