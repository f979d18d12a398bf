package commands

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/acl"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/util/words"
)

func aclCommands() []command {
	const own, others = noScript | anyTime, admin | noScript | anyTime
	return []command{
		{name: "acl", arity: -2, summary: "Manages users."},
		{name: "acl|setuser", arity: -3, flags: others, run: aclSetUser,
			syntax: "username [rule [rule ...]]", summary: "Creates or changes a user, by all the rules or none."},
		{name: "acl|getuser", arity: 3, flags: others, run: aclGetUser,
			syntax: "username", summary: "Describes a user."},
		{name: "acl|deluser", arity: -3, flags: others, run: aclDeleteUsers,
			syntax: "username [username ...]", summary: "Deletes users, and closes their connections."},
		{name: "acl|list", arity: 2, flags: others, run: aclListBy((*acl.User).String),
			summary: "Lists the users with their rules."},
		{name: "acl|users", arity: 2, flags: others, run: aclListBy((*acl.User).Name),
			summary: "Names the users."},
		{name: "acl|whoami", arity: 2, flags: own, run: aclWhoAmI,
			summary: "Names the connection's user."},
		{name: "acl|cat", arity: -2, flags: own, run: aclCategories,
			syntax: "[category]", summary: "Names the categories, or the commands in one."},
		{name: "acl|load", arity: 2, flags: others, run: aclLoad,
			summary: "Replaces the users with those of aclfile, all or none."},
		{name: "acl|save", arity: 2, flags: others, run: aclSave,
			summary: "Writes the users to aclfile."},
		helpCommand("acl", 0),
	}
}

// changeUsers edits the users and brings every session up to date. One whose user
// is gone, or has lost a channel that it listens to, is closed.
func (c *call) changeUsers(change func(*config.Settings) error) error {
	e := c.engine
	e.usersLock.Lock()
	defer e.usersLock.Unlock()
	if err := e.host.Settings.Update(change); err != nil {
		return err
	}
	users := c.settings().AllUsers()
	c.killSessions([]sessionFilter{func(s *Session) bool {
		u := users[s.userName()]
		if u == nil {
			s.setUser(acl.New(s.userName())) // for the rest of a transaction or script in progress
			return true
		}
		s.setUser(u)
		return u.Restricted() && !s.mayKeepListening(u)
	}})
	return nil
}

func (s *Session) mayKeepListening(u *acl.User) bool {
	s.engine.hub.Lock()
	defer s.engine.hub.Unlock()
	for kind, names := range s.topics {
		for name := range names {
			if !u.MayUseChannel([]byte(name), topicKind(kind) == patterns) {
				return false
			}
		}
	}
	return true
}

func aclSetUser(c *call) error {
	name, rules := string(c.args[2]), make([]string, len(c.args)-3)
	for i := range rules {
		rules[i] = string(c.args[3+i])
	}
	err := c.changeUsers(func(next *config.Settings) error {
		u, err := cmp.Or(next.User(name), acl.New(name)).With(rules)
		if err == nil {
			next.Users = next.Users.With(u)
		}
		return err
	})
	var refused *acl.RuleError
	switch {
	case errors.As(err, &refused):
		return errorf("ERR Error in ACL SETUSER modifier '%s': %v", withoutPassword(c.args[3+refused.Index]), refused.Reason)
	case err != nil:
		return errorf("ERR %v", err)
	}
	return c.ok()
}

// withoutPassword quotes a rule for an error, which a client may well log.
func withoutPassword(rule []byte) string {
	text := words.Quote(rule)
	if i := strings.IndexAny(text, "><#!"); i >= 0 {
		return text[:i+1] + "(redacted)"
	}
	return text
}

func aclGetUser(c *call) error {
	u := c.settings().User(string(c.args[2]))
	if u == nil {
		c.out.Null()
		return nil
	}
	d := u.Describe()
	c.out.Map(6)
	c.out.BulkString("flags")
	c.out.Set(len(d.Flags))
	for _, flag := range d.Flags {
		c.out.BulkString(flag)
	}
	c.out.BulkString("passwords")
	err := c.replyStrings(d.Hashes)
	c.textField("commands", strings.Join(d.Commands, " "))
	c.textField("keys", strings.Join(d.Keys, " "))
	c.textField("channels", strings.Join(d.Channels, " "))
	c.out.BulkString("selectors")
	c.out.Array(0)
	return err
}

func aclDeleteUsers(c *call) error {
	var deleted int
	err := c.changeUsers(func(next *config.Settings) error {
		kept := maps.Clone(next.Users)
		for _, name := range c.args[2:] {
			if string(name) == acl.DefaultName {
				return replyError("ERR The 'default' user cannot be removed")
			}
			delete(kept, string(name))
		}
		deleted, next.Users = len(next.Users)-len(kept), kept
		return nil
	})
	if err != nil {
		return err
	}
	return c.replyInt(int64(deleted))
}

func aclListBy(describe func(*acl.User) string) func(*call) error {
	return func(c *call) error {
		var lines []string
		for _, u := range c.settings().AllUsers().Sorted() {
			lines = append(lines, describe(u))
		}
		return c.replyStrings(lines)
	}
}

func aclWhoAmI(c *call) error {
	c.out.BulkString(c.session.userName())
	return nil
}

func aclCategories(c *call) error {
	switch {
	case len(c.args) == 2:
		return c.replyStrings(acl.Categories())
	case len(c.args) > 3:
		return errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try ACL HELP.", c.args[1])
	}
	category := strings.ToLower(string(c.args[2]))
	if !acl.IsCategory(category) {
		return errorf("ERR Unknown category '%s'", words.Quote(c.args[2]))
	}
	var names []string
	for _, cmd := range c.engine.table.all {
		if slices.Contains(cmd.needs.Groups, "@"+category) {
			names = append(names, cmd.name)
		}
	}
	return c.replyStrings(names)
}

const errNoACLFile replyError = "ERR This Redis instance is not configured to use an ACL file. " +
	"Set aclfile, or keep the users in the configuration file with CONFIG REWRITE."

func aclLoad(c *call) error {
	if c.settings().ACLFile == "" {
		return errNoACLFile
	}
	if err := c.changeUsers((*config.Settings).LoadACLFile); err != nil {
		return errorf("ERR %v. No user was changed.", err)
	}
	return c.ok()
}

func aclSave(c *call) error {
	if c.settings().ACLFile == "" {
		return errNoACLFile
	}
	if err := c.engine.host.Settings.SaveACLFile(); err != nil {
		c.engine.host.Log.Warn("ACL SAVE failed", "error", err)
		return errorf("ERR There was an error trying to save the ACLs: %v", err)
	}
	return c.ok()
}
