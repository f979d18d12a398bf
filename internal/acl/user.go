// Package acl holds users: their passwords, and the commands, keys and channels
// that they may use, in the language of Redis's ACL SETUSER.
package acl

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/util/glob"
)

// DefaultName is the user of a connection that has not named one.
const DefaultName = "default"

// A User is never changed once shared: With returns another.
type User struct {
	name         string
	enabled      bool
	noPassword   bool
	skipSanitize bool // only shown: payloads are always checked
	passwords    []digest

	allCommands bool // the answer for a command that no rule covers
	commands    []commandRule
	allKeys     bool
	keys        []keyRule
	allChannels bool
	channels    []string
}

type digest = [sha256.Size]byte

// A commandRule is about "@category", "command", "command|subcommand" or "command|first-argument".
type commandRule struct {
	subject string
	allows  bool
	// For a rule on a first argument, the two halves of the subject.
	command, firstArg string
}

type keyRule struct {
	pattern []byte
	grants  Access
}

// Access is what is done to a key. With neither bit, any matching pattern will do.
type Access uint8

// The kinds of access.
const (
	Read Access = 1 << iota
	Write
)

// A Command is what rules can tell a command by.
type Command struct {
	// Name is in lower case: "client|id" for a subcommand.
	Name string
	// Groups are its categories, each with its @, and a subcommand's parent.
	Groups []string
}

// New returns a user who is disabled and may do nothing.
func New(name string) *User { return &User{name: name} }

// Default returns the default user as it is until rules change it.
func Default(password string) *User {
	if password == "" {
		return openDefault
	}
	return openDefault.WithOnlyPassword(password)
}

// openDefault is shared, so that each connection need not have a copy.
var openDefault = &User{name: DefaultName, enabled: true, noPassword: true, allCommands: true, allKeys: true, allChannels: true}

// WithOnlyPassword replaces the passwords as requirepass does: empty means that none is needed.
func (u *User) WithOnlyPassword(password string) *User {
	next := *u
	next.noPassword, next.passwords = password == "", nil
	if password != "" {
		next.passwords = []digest{sha256.Sum256([]byte(password))}
	}
	return &next
}

// Name returns the user's name.
func (u *User) Name() string { return u.name }

// NoPassword reports whether any password will do.
func (u *User) NoPassword() bool { return u.noPassword }

// Open reports whether anybody can be this user.
func (u *User) Open() bool { return u.enabled && u.noPassword }

// Accepts checks a password. Hashes are compared, all of them, so that the time
// tells nothing, not even a length.
func (u *User) Accepts(password []byte) bool {
	given, matches := sha256.Sum256(password), 0
	for _, known := range u.passwords {
		matches |= subtle.ConstantTimeCompare(known[:], given[:])
	}
	return u.enabled && (u.noPassword || matches == 1)
}

// Restricted is false if no request of the user needs checking.
func (u *User) Restricted() bool {
	return !u.allCommands || len(u.commands) > 0 || !u.allKeys || !u.allChannels
}

// MayRun lets the last rule that covers the command decide. args[0] is its name.
func (u *User) MayRun(cmd Command, args [][]byte) bool {
	for _, rule := range slices.Backward(u.commands) {
		if rule.subject == cmd.Name || slices.Contains(cmd.Groups, rule.subject) ||
			rule.command == cmd.Name && len(args) > 1 && strings.EqualFold(rule.firstArg, string(args[1])) {
			return rule.allows
		}
	}
	return u.allCommands
}

// MayUseKey reports whether one pattern grants all of the access.
func (u *User) MayUseKey(key []byte, access Access) bool {
	return u.allKeys || slices.ContainsFunc(u.keys, func(rule keyRule) bool {
		return rule.grants&access == access && glob.Match(rule.pattern, key)
	})
}

// MayUseAllKeys reports whether the user may have the access to any key.
func (u *User) MayUseAllKeys(access Access) bool {
	return u.allKeys || slices.ContainsFunc(u.keys, func(rule keyRule) bool {
		return rule.grants&access == access && string(rule.pattern) == "*"
	})
}

// MayUseChannel checks a channel's name, or a pattern, which must be one of the user's own.
func (u *User) MayUseChannel(name []byte, isPattern bool) bool {
	return u.allChannels || slices.ContainsFunc(u.channels, func(allowed string) bool {
		if isPattern {
			return allowed == string(name)
		}
		return glob.Match([]byte(allowed), name)
	})
}

// A Description is a user in parts, as ACL GETUSER gives them.
type Description struct {
	Flags, Hashes, Commands, Keys, Channels []string
}

// Describe returns the user's rules by kind.
func (u *User) Describe() Description {
	d := Description{Flags: []string{either(u.enabled, "on", "off")}, Commands: []string{either(u.allCommands, "+@all", "-@all")}}
	if u.noPassword {
		d.Flags = append(d.Flags, "nopass")
	}
	d.Flags = append(d.Flags, either(u.skipSanitize, "skip-sanitize-payload", "sanitize-payload"))
	for _, hash := range u.passwords {
		d.Hashes = append(d.Hashes, hex.EncodeToString(hash[:]))
	}
	for _, rule := range u.commands {
		d.Commands = append(d.Commands, either(rule.allows, "+", "-")+rule.subject)
	}
	if u.allKeys {
		d.Keys = []string{"~*"}
	}
	for _, rule := range u.keys {
		prefix := [...]string{Read: "%R~", Write: "%W~", Read | Write: "~"}[rule.grants]
		d.Keys = append(d.Keys, prefix+string(rule.pattern))
	}
	if u.allChannels {
		d.Channels = []string{"&*"}
	}
	for _, pattern := range u.channels {
		d.Channels = append(d.Channels, "&"+pattern)
	}
	return d
}

// Words returns the name and then the rules that make this user of a new one.
func (u *User) Words() []string {
	d := u.Describe()
	words := append([]string{u.name}, d.Flags...)
	for _, hash := range d.Hashes {
		words = append(words, "#"+hash)
	}
	words = append(words, d.Keys...)
	if !u.allChannels {
		words = append(words, "resetchannels")
	}
	return slices.Concat(words, d.Channels, d.Commands)
}

// String is the user's line in ACL LIST and in an ACL file.
func (u *User) String() string { return "user " + strings.Join(u.Words(), " ") }

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
