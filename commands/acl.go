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
		{Name: "acl", Arity: -2, Summary: "Manages users."},
		{Name: "acl|setuser", Arity: -3, Flags: others, Secret: func(_ [][]byte, i int) bool { return i > 1 }, Run: aclSetUser,
			Syntax: "username [rule [rule ...]]", Summary: "Creates or changes a user, by all the rules or none."},
		{Name: "acl|getuser", Arity: 3, Flags: others, Run: aclGetUser,
			Syntax: "username", Summary: "Describes a user."},
		{Name: "acl|deluser", Arity: -3, Flags: others, Run: aclDeleteUsers,
			Syntax: "username [username ...]", Summary: "Deletes users, and closes their connections."},
		{Name: "acl|list", Arity: 2, Flags: others, Run: aclListBy((*acl.User).String),
			Summary: "Lists the users with their rules."},
		{Name: "acl|users", Arity: 2, Flags: others, Run: aclListBy((*acl.User).Name),
			Summary: "Names the users."},
		{Name: "acl|whoami", Arity: 2, Flags: own, Run: aclWhoAmI,
			Summary: "Names the connection's user."},
		{Name: "acl|cat", Arity: -2, Flags: own, Run: aclCategories,
			Syntax: "[category]", Summary: "Names the categories, or the commands in one."},
		{Name: "acl|load", Arity: 2, Flags: others, Run: aclLoad,
			Summary: "Replaces the users with those of aclfile, all or none."},
		{Name: "acl|save", Arity: 2, Flags: others, Run: aclSave,
			Summary: "Writes the users to aclfile."},
		helpCommand("acl", 0),
	}
}

func aclSetUser(c *call) error {
	name, rules := string(c.Args[2]), make([]string, len(c.Args)-3)
	for i := range rules {
		rules[i] = string(c.Args[3+i])
	}
	err := c.ChangeUsers(func(next *config.Settings) error {
		u, err := cmp.Or(next.User(name), acl.New(name)).With(rules)
		if err == nil {
			next.Users = next.Users.With(u)
		}
		return err
	})
	var refused *acl.RuleError
	switch {
	case errors.As(err, &refused):
		return errorf("ERR Error in ACL SETUSER modifier '%s': %v", withoutPassword(c.Args[3+refused.Index]), refused.Reason)
	case err != nil:
		return errorf("ERR %v", err)
	}
	return c.OK()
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
	u := c.Settings().User(string(c.Args[2]))
	if u == nil {
		c.Out.Null()
		return nil
	}
	d := u.Describe()
	c.Out.Map(6)
	c.Out.BulkString("flags")
	c.Out.Set(len(d.Flags))
	for _, flag := range d.Flags {
		c.Out.BulkString(flag)
	}
	c.Out.BulkString("passwords")
	err := c.ReplyStrings(d.Hashes)
	textField(c, "commands", strings.Join(d.Commands, " "))
	textField(c, "keys", strings.Join(d.Keys, " "))
	textField(c, "channels", strings.Join(d.Channels, " "))
	c.Out.BulkString("selectors")
	c.Out.Array(0)
	return err
}

func aclDeleteUsers(c *call) error {
	var deleted int
	err := c.ChangeUsers(func(next *config.Settings) error {
		kept := maps.Clone(next.Users)
		for _, name := range c.Args[2:] {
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
	return c.ReplyInt(int64(deleted))
}

func aclListBy(describe func(*acl.User) string) func(*call) error {
	return func(c *call) error {
		var lines []string
		for _, u := range c.Settings().AllUsers().Sorted() {
			lines = append(lines, describe(u))
		}
		return c.ReplyStrings(lines)
	}
}

func aclWhoAmI(c *call) error {
	c.Out.BulkString(c.Session.UserName())
	return nil
}

func aclCategories(c *call) error {
	switch {
	case len(c.Args) == 2:
		return c.ReplyStrings(acl.Categories())
	case len(c.Args) > 3:
		return errSubcommandArity(c)
	}
	category := strings.ToLower(string(c.Args[2]))
	if !acl.IsCategory(category) {
		return errorf("ERR Unknown category '%s'", words.Quote(c.Args[2]))
	}
	var names []string
	for _, cmd := range c.Engine.Table().All() {
		if slices.Contains(cmd.ACL.Names(), "@"+category) {
			names = append(names, cmd.Name)
		}
	}
	return c.ReplyStrings(names)
}

const errNoACLFile replyError = "ERR This Redis instance is not configured to use an ACL file. " +
	"Set aclfile, or keep the users in the configuration file with CONFIG REWRITE."

func aclLoad(c *call) error {
	if c.Settings().ACLFile == "" {
		return errNoACLFile
	}
	if err := c.ChangeUsers((*config.Settings).LoadACLFile); err != nil {
		return errorf("ERR %v. No user was changed.", err)
	}
	return c.OK()
}

func aclSave(c *call) error {
	if c.Settings().ACLFile == "" {
		return errNoACLFile
	}
	if err := c.Engine.Host().Settings.SaveACLFile(); err != nil {
		c.Engine.Host().Log.Warn("ACL SAVE failed", "error", err)
		return errorf("ERR There was an error trying to save the ACLs: %v", err)
	}
	return c.OK()
}
