package engine

import (
	"errors"
	"strings"

	"github.com/cellserver/cellserver/internal/acl"
)

// needs is a command as a user's rules see it.
type needs struct {
	acl.Command
	// asRead is the command in the categories of a request that only reads.
	asRead acl.Command
	keys   []acl.Access // for each KeySpec
}

func needsOf(cmd *Command) needs {
	n := needs{Command: cmd.forRules(cmd.Flags), asRead: cmd.forRules(cmd.Flags.AsRead())}
	for _, spec := range cmd.Keys {
		var access acl.Access
		for use := range strings.FieldsSeq(spec.Use) {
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

func (cmd *Command) forRules(f Flags) acl.Command {
	groups := (cmd.ACL | f.impliedCategories()).Names()
	if parent, _, isSubcommand := strings.Cut(cmd.Name, "|"); isSubcommand {
		groups = append(groups, parent)
	}
	return acl.Command{Name: cmd.Name, Groups: groups}
}

// A denial is the part of a request that its user may not use.
type denial uint8

const (
	notDenied denial = iota
	commandDenied
	keyDenied
	channelDenied
)

func (denial) Error() string { return "the user's rules do not allow it" }

// denies checks a request whose arity is right.
func (s *Session) denies(r *Request) denial {
	if !s.restricted.Load() {
		return notDenied
	}
	return r.deniedTo(s.user.Load())
}

func (r *Request) deniedTo(u *acl.User) denial {
	cmd := r.Cmd
	// The read that a writing command can be is open to those who may read, and to those who may run the command.
	onlyReads := cmd.Flags&Write != 0 && cmd.flagsFor(r.Args)&Write == 0
	mayRun := cmd.Flags&NoAuth != 0 || u.MayRun(cmd.needs.Command, r.Args) || onlyReads && u.MayRun(cmd.needs.asRead, r.Args)
	if !mayRun {
		return commandDenied
	}
	for n := range cmd.Keys {
		spec, access := &cmd.Keys[n], cmd.needs.keys[n]
		if onlyReads {
			access = acl.Read
		} else if spec.AccessFor != nil {
			access = spec.AccessFor(r.Args)
		}
		for i, end := spec.span(r.Args); i < end; i += spec.Step {
			if !u.MayUseKey(r.Args[i], access) {
				return keyDenied
			}
		}
	}
	if cmd.Topics != nil {
		kind, names := cmd.Topics(r.Args)
		for _, name := range names {
			if !u.MayUseChannel(name, kind == Patterns) {
				return channelDenied
			}
		}
	}
	return notDenied
}

// MayReadAnyKey is for a handler that reads keys which its request does not name.
func (c *Call) MayReadAnyKey() bool {
	s := c.Session
	return c.checks&checkAccess == 0 || !s.restricted.Load() || s.user.Load().MayUseAllKeys(acl.Read)
}

// explainDenial says, after the prefix, what the user may not use. It leaves any other refusal as it is.
func (c *Call) explainDenial(refusal error, prefix string) error {
	switch denied, _ := errors.AsType[denial](refusal); denied {
	case commandDenied:
		return Errorf("%s User %s has no permissions to run the '%s' command", prefix, c.Session.UserName(), c.Cmd.Name)
	case keyDenied:
		return ReplyError(prefix + " No permissions to access a key")
	case channelDenied:
		return ReplyError(prefix + " No permissions to access a channel")
	}
	return refusal
}
