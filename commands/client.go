package commands

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

const ownClient = noScript | anyTime | keepsCaching

func clientCommands() []command {
	const own, others = ownClient, ownClient | admin
	const clientType = "TYPE <NORMAL | MASTER | SLAVE | REPLICA | PUBSUB>"
	help := helpCommand("client", aclConnection)
	help.Flags |= keepsCaching
	return slices.Concat([]command{
		{Name: "client", Arity: -2, Summary: "Looks at connections."},
		{Name: "client|id", Arity: 2, Flags: own, ACL: aclConnection, Run: clientID,
			Summary: "Returns the connection's id."},
		{Name: "client|setname", Arity: 3, Flags: own, ACL: aclConnection, Run: clientSetName,
			Syntax: "connection-name", Summary: "Names the connection."},
		{Name: "client|getname", Arity: 2, Flags: own, ACL: aclConnection, Run: clientGetName,
			Summary: "Returns the connection's name."},
		{Name: "client|setinfo", Arity: 4, Flags: own, ACL: aclConnection, Run: clientSetInfo,
			Syntax: "<LIB-NAME libname | LIB-VER libver>", Summary: "Records which client library is in use."},
		{Name: "client|info", Arity: 2, Flags: own, ACL: aclConnection, Run: clientInfo,
			Summary: "Describes the connection."},
		{Name: "client|list", Arity: -2, Flags: others, ACL: aclConnection, Run: clientList,
			Syntax: "[" + clientType + " | ID client-id [client-id ...]]", Summary: "Describes the connections."},
		{Name: "client|kill", Arity: -3, Flags: others, ACL: aclConnection, Run: clientKill,
			Syntax:  "[ip:port] [ID client-id] [" + clientType + "] [USER username] [ADDR ip:port] [LADDR ip:port] [SKIPME <YES | NO>] [MAXAGE seconds]",
			Summary: "Closes the connections that match."},
		help,
	}, clientModeCommands(), pauseCommands())
}

const errClientName replyError = "ERR Client names cannot contain spaces, newlines or special characters."

func clientID(c *call) error { return c.ReplyInt(c.Session.ID()) }

func clientSetName(c *call) error {
	if !words.IsPlain(c.Args[2]) {
		return errClientName
	}
	c.Session.Labels().Name = string(c.Args[2])
	return c.OK()
}

func clientGetName(c *call) error {
	if c.Session.Labels().Name == "" {
		c.Out.Null()
	} else {
		c.Out.BulkString(c.Session.Labels().Name)
	}
	return nil
}

func clientSetInfo(c *call) error {
	field := &c.Session.Labels().LibName
	if is(c.Args[2], "lib-ver") {
		field = &c.Session.Labels().LibVersion
	} else if !is(c.Args[2], "lib-name") {
		return errorf("ERR Unrecognized option '%s'", words.Quote(c.Args[2]))
	}
	if !words.IsPlain(c.Args[3]) {
		return errorf("ERR %s cannot contain spaces, newlines or special characters.", c.Args[2])
	}
	*field = string(c.Args[3])
	return c.OK()
}

func clientInfo(c *call) error { return describeSessions(c, []*engine.Session{c.Session}) }

func clientList(c *call) error {
	var chosen []*engine.Session
	switch options := c.Args[2:]; {
	case len(options) == 0:
		chosen = c.Engine.Sessions()
	case len(options) == 2 && is(options[0], "type"):
		kind, err := parseClientType(options[1])
		if err != nil {
			return err
		}
		chosen = slices.DeleteFunc(c.Engine.Sessions(), func(s *engine.Session) bool { return s.Profile().Kind() != kind })
	case len(options) >= 2 && is(options[0], "id"):
		for _, arg := range options[1:] {
			id, ok := number.ParseInt(arg)
			if !ok {
				return replyError("ERR Invalid client ID")
			}
			if s := c.Engine.Session(id); s != nil {
				chosen = append(chosen, s)
			}
		}
	default:
		return errSyntax
	}
	return describeSessions(c, chosen)
}

func parseClientType(arg []byte) (string, error) {
	switch kind := strings.ToLower(words.Quote(arg)); kind {
	case "normal", "pubsub", engine.ReplicaPeer, engine.PrimaryPeer:
		return kind, nil
	case "slave":
		return engine.ReplicaPeer, nil
	}
	return "", errorf("ERR Unknown client type '%s'", words.Quote(arg))
}

func secondsSince(c *call, moment int64) int64 {
	return max(c.Tx.Now()-moment, 0) / int64(time.Second)
}

func describeSessions(c *call, sessions []*engine.Session) error {
	c.ShowProfile()
	var lines strings.Builder
	for _, s := range sessions {
		p, conn := s.Profile(), s.Conn()
		lastCommand := "NULL"
		if p.LastCommand != nil {
			lastCommand = p.LastCommand.Name
		}
		fmt.Fprintf(&lines, "id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d "+
			"multi=%d watch=%d cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s tot-net-in=%d tot-net-out=%d tot-cmds=%d\n",
			s.ID(), conn.RemoteAddr(), conn.LocalAddr(), p.Name, secondsSince(c, s.Created()), secondsSince(c, p.LastActive),
			flagLetters(&p, conn), p.DB, p.Subscribed[engine.Channels], p.Subscribed[engine.Patterns], p.Subscribed[engine.ShardChannels],
			p.Queued, p.Watched, lastCommand,
			s.UserName(), redirection(p.Tracking), protocolNumber(p.RESP3), p.LibName, p.LibVersion, p.BytesIn, p.BytesOut, p.Commands)
	}
	c.Out.Verbatim(lines.String())
	return nil
}

func flagLetters(p *engine.Profile, conn Conn) string {
	tracks := p.Tracking != nil
	_, unixSocket := conn.LocalAddr().(*net.UnixAddr)
	letters := wordsIf(wordIf{"S", p.Peer == engine.ReplicaPeer}, wordIf{"M", p.Peer == engine.PrimaryPeer},
		wordIf{"P", p.Subscribes()}, wordIf{"x", p.Queued >= 0}, wordIf{"b", p.Blocked}, wordIf{"t", tracks},
		wordIf{"R", tracks && p.Tracking.RedirectBroken.Load()}, wordIf{"B", tracks && p.Tracking.Broadcast},
		wordIf{"U", unixSocket}, wordIf{"r", p.ReadsReplica}, wordIf{"e", p.NoEvict}, wordIf{"T", p.NoTouch})
	return cmp.Or(strings.Join(letters, ""), "N")
}
