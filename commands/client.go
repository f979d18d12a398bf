package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/util/words"
)

func clientCommands() []command {
	const own, others = noScript | anyTime, admin | noScript | anyTime
	return []command{
		{name: "client", arity: -2, summary: "Looks at connections."},
		{name: "client|id", arity: 2, flags: own, acl: aclConnection, run: clientID,
			summary: "Returns the connection's id."},
		{name: "client|setname", arity: 3, flags: own, acl: aclConnection, run: clientSetName,
			syntax: "connection-name", summary: "Names the connection."},
		{name: "client|getname", arity: 2, flags: own, acl: aclConnection, run: clientGetName,
			summary: "Returns the connection's name."},
		{name: "client|setinfo", arity: 4, flags: own, acl: aclConnection, run: clientSetInfo,
			syntax: "<LIB-NAME libname | LIB-VER libver>", summary: "Records which client library is in use."},
		{name: "client|info", arity: 2, flags: own, acl: aclConnection, run: clientInfo,
			summary: "Describes the connection."},
		{name: "client|list", arity: -2, flags: others, acl: aclConnection, run: clientList,
			syntax: "[TYPE type | ID client-id [client-id ...]]", summary: "Describes the connections."},
		{name: "client|kill", arity: -3, flags: others, acl: aclConnection, run: clientKill,
			syntax:  "[ip:port] [ID client-id] [TYPE type] [USER username] [ADDR ip:port] [LADDR ip:port] [SKIPME <YES | NO>] [MAXAGE seconds]",
			summary: "Closes the connections that match."},
		helpCommand("client", aclConnection),
	}
}

const errClientName replyError = "ERR Client names cannot contain spaces, newlines or special characters."

func clientID(c *call) error { return c.replyInt(c.session.id) }

func clientSetName(c *call) error {
	if !words.IsPlain(c.args[2]) {
		return errClientName
	}
	c.session.name = string(c.args[2])
	return c.ok()
}

func clientGetName(c *call) error {
	if c.session.name == "" {
		c.out.Null()
	} else {
		c.out.BulkString(c.session.name)
	}
	return nil
}

func clientSetInfo(c *call) error {
	field := &c.session.libName
	if is(c.args[2], "lib-ver") {
		field = &c.session.libVersion
	} else if !is(c.args[2], "lib-name") {
		return errorf("ERR Unrecognized option '%s'", words.Quote(c.args[2]))
	}
	if !words.IsPlain(c.args[3]) {
		return errorf("ERR %s cannot contain spaces, newlines or special characters.", c.args[2])
	}
	*field = string(c.args[3])
	return c.ok()
}

func clientInfo(c *call) error { return c.describeSessions([]*Session{c.session}) }

func clientList(c *call) error {
	var chosen []*Session
	switch options := c.args[2:]; {
	case len(options) == 0:
		chosen = c.engine.sessions.all()
	case len(options) == 2 && is(options[0], "type"):
		kind, err := parseClientType(options[1])
		if err != nil {
			return err
		}
		chosen = slices.DeleteFunc(c.engine.sessions.all(), func(s *Session) bool { return s.kind() != kind })
	case len(options) >= 2 && is(options[0], "id"):
		for _, arg := range options[1:] {
			id, ok := number.ParseInt(arg)
			if !ok {
				return replyError("ERR Invalid client ID")
			}
			if s := c.engine.sessions.find(id); s != nil {
				chosen = append(chosen, s)
			}
		}
	default:
		return errSyntax
	}
	return c.describeSessions(chosen)
}

func parseClientType(arg []byte) (string, error) {
	switch kind := strings.ToLower(words.Quote(arg)); kind {
	case "normal", "pubsub", replicaPeer, primaryPeer:
		return kind, nil
	case "slave":
		return replicaPeer, nil
	}
	return "", errorf("ERR Unknown client type '%s'", words.Quote(arg))
}

// kind is the session's TYPE for CLIENT LIST and CLIENT KILL.
func (s *Session) kind() string {
	p := s.shownProfile()
	if p.peer == "" && p.subscribed != [2]int{} {
		return "pubsub"
	}
	return cmp.Or(p.peer, "normal")
}

func (c *call) secondsSince(moment int64) int64 {
	return max(c.tx.Now()-moment, 0) / int64(time.Second)
}

func (c *call) describeSessions(sessions []*Session) error {
	c.saveSession()
	var lines strings.Builder
	for _, s := range sessions {
		p := s.shownProfile()
		lastCommand := "NULL"
		if p.lastCommand != nil {
			lastCommand = p.lastCommand.name
		}
		fmt.Fprintf(&lines, "id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=0 "+
			"multi=%d watch=%d cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s tot-net-in=%d tot-net-out=%d tot-cmds=%d\n",
			s.id, s.conn.RemoteAddr(), s.conn.LocalAddr(), p.name, c.secondsSince(s.created), c.secondsSince(p.lastActive),
			p.flagLetters(s.onUnixSocket()), p.db, p.subscribed[channels], p.subscribed[patterns], p.queued, p.watched, lastCommand,
			s.userName(), p.tracking.redirection(), protocolNumber(p.resp3), p.libName, p.libVersion, p.bytesIn, p.bytesOut, p.commands)
	}
	c.out.Verbatim(lines.String())
	return nil
}

func (p *profile) flagLetters(unixSocket bool) string {
	tracks := p.tracking != nil
	letters := wordsIf(wordIf{"S", p.peer == replicaPeer}, wordIf{"M", p.peer == primaryPeer},
		wordIf{"P", p.subscribed != [2]int{}}, wordIf{"x", p.queued >= 0}, wordIf{"b", p.blocked}, wordIf{"t", tracks},
		wordIf{"R", tracks && p.tracking.redirectBroken.Load()}, wordIf{"B", tracks && p.tracking.broadcast},
		wordIf{"U", unixSocket})
	return cmp.Or(strings.Join(letters, ""), "N")
}
