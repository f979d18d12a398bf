package commands

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/acl"
)

const errProtectedMode replyError = "DENIED Redis is running in protected mode because protected mode is enabled and no " +
	"password is set for the default user. In this mode connections are only accepted from the loopback interface. " +
	"To accept others, set a password with requirepass or, if no stranger can reach the port, set protected-mode to no."

// isLocal is true of the address of a client on this machine.
func isLocal(client net.Addr) bool {
	switch address := client.(type) {
	case *net.TCPAddr:
		return address.IP.IsLoopback()
	case nil:
		return false
	}
	return client.Network() == "unix"
}

// TurnedAway reports whether protected mode refuses a new session, which it has
// then told so. Close the connection without serving it.
func (s *Session) TurnedAway() bool {
	settings := s.engine.host.Settings.Load()
	if !settings.ProtectedMode || isLocal(s.conn.RemoteAddr()) || !settings.DefaultUser().NoPassword() {
		return false
	}
	s.closing = true
	s.engine.CountRejection()
	s.conn.Send([]byte("-" + errProtectedMode + "\r\n"))
	return true
}

// NeedsPassword reports whether a new client must authenticate.
func (e *Engine) NeedsPassword() bool { return !e.host.Settings.Load().DefaultUser().Open() }

// MayReadStatus reports whether the credentials are those of a user who may see
// the server's status, which names keys: one who may run INFO and read every
// key. An empty user is the default one.
func (e *Engine) MayReadStatus(user, password string) bool {
	u := e.userWith(cmp.Or(user, acl.DefaultName), []byte(password))
	info := e.table.all[slices.IndexFunc(e.table.all, func(cmd *command) bool { return cmd.name == "info" })]
	return u != nil && u.MayRun(info.needs.Command, nil) && u.MayUseAllKeys(acl.Read)
}

// userWith returns the user whose credentials these are, or nil.
func (e *Engine) userWith(name string, password []byte) *acl.User {
	// An unknown name has its password hashed too, so that the time does not give it away.
	if u := cmp.Or(e.host.Settings.Load().User(name), acl.New(name)); u.Accepts(password) {
		return u
	}
	return nil
}

func (s *Session) logIn(name string, password []byte) error {
	s.engine.usersLock.RLock()
	defer s.engine.usersLock.RUnlock()
	u := s.engine.userWith(name, password)
	if u == nil {
		return replyError("WRONGPASS invalid username-password pair or user is disabled.")
	}
	s.setUser(u)
	s.authenticated = true
	return nil
}

// logOut makes the session the default user's, as a new one is.
func (s *Session) logOut() {
	s.engine.usersLock.RLock()
	defer s.engine.usersLock.RUnlock()
	u := s.engine.host.Settings.Load().DefaultUser()
	s.setUser(u)
	s.authenticated = u.Open()
}

func (s *Session) setUser(u *acl.User) {
	s.user.Store(u)
	s.restricted.Store(u.Restricted())
}

func (s *Session) userName() string {
	if u := s.user.Load(); u != nil {
		return u.Name()
	}
	return acl.DefaultName // it is still being set up
}

func (s *Session) needsAuth() bool { return !s.authenticated && s.engine.NeedsPassword() }

// needs is a command as a user's rules see it.
type needs struct {
	acl.Command
	keys []acl.Access // for each keySpec
}

func needsOf(cmd *command) needs {
	n := needs{Command: acl.Command{Name: cmd.name, Groups: namesOf(cmd.acl, categoryNames)}}
	if parent, _, isSubcommand := strings.Cut(cmd.name, "|"); isSubcommand {
		n.Groups = append(n.Groups, parent)
	}
	for _, spec := range cmd.keys {
		var access acl.Access
		for use := range strings.FieldsSeq(spec.use) {
			switch use {
			case "access":
				access |= acl.Read
			case "insert", "update", "delete":
				access |= acl.Write
			}
		}
		n.keys = append(n.keys, access)
	}
	return n
}

// keyAccess is what the request does to the keys of a spec, which for a few commands depends on the options.
func (r *request) keyAccess(spec int) acl.Access {
	hasOption := func(from int, word string) bool {
		return slices.ContainsFunc(r.args[from:], func(arg []byte) bool { return is(arg, word) })
	}
	switch {
	case r.cmd.name == "set" && !hasOption(3, "get"):
		return acl.Write
	case r.cmd.name == "bitfield" && !hasOption(2, "set") && !hasOption(2, "incrby"):
		return acl.Read
	}
	return r.cmd.needs.keys[spec]
}

// A denial is the part of a request that its user may not use.
type denial int

const (
	notDenied denial = iota
	commandDenied
	keyDenied
	channelDenied
)

// denies checks a request whose arity is right.
func (s *Session) denies(r *request) denial {
	if !s.restricted.Load() {
		return notDenied
	}
	return r.deniedTo(s.user.Load())
}

func (r *request) deniedTo(u *acl.User) denial {
	if r.cmd.flags&noAuth == 0 && !u.MayRun(r.cmd.needs.Command, r.args) {
		return commandDenied
	}
	for n, spec := range r.cmd.keys {
		access := r.keyAccess(n)
		for i, end := spec.span(r.args); i < end; i += spec.step {
			if !u.MayUseKey(r.args[i], access) {
				return keyDenied
			}
		}
	}
	var topics [][]byte
	switch r.cmd.name {
	case "publish":
		topics = r.args[1:2]
	case "subscribe", "psubscribe":
		topics = r.args[1:]
	}
	for _, name := range topics {
		if !u.MayUseChannel(name, r.cmd.name == "psubscribe") {
			return channelDenied
		}
	}
	return notDenied
}

// errDenied explains why the request is denied, after the prefix.
func (c *call) errDenied(prefix string) error {
	switch c.session.denies(&c.request) {
	case keyDenied:
		return replyError(prefix + " No permissions to access a key")
	case channelDenied:
		return replyError(prefix + " No permissions to access a channel")
	}
	return errorf("%s User %s has no permissions to run the '%s' command", prefix, c.session.userName(), c.cmd.name)
}

// executeQueued checks a transaction's request again, since the rules may have changed.
func (c *call) executeQueued() {
	denied := c.session.denies(&c.request)
	switch {
	case denied != notDenied:
	case c.engine.node.Following() && c.requestFlags()&write != 0: // after a REPLICAOF in this transaction
		c.fail(errReadOnly)
		return
	default:
		c.execute()
		return
	}
	reason := [...]string{
		commandDenied: "execute the command or subcommand",
		keyDenied:     "touch the specified keys",
		channelDenied: "access one of the channels used as arguments",
	}[denied]
	c.fail(replyError("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
		"This command is no longer allowed for the following reason: no permission to " + reason))
}
