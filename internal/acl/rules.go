package acl

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// A refusal says what is wrong, in Redis's words where Redis refuses too.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errName       refusal = "Usernames can't contain spaces or null characters"
	errSyntax     refusal = "Syntax error"
	errUnknown    refusal = "Unknown command or category name in ACL"
	errFirstArg   refusal = "Allowing first-arg of a subcommand is not supported"
	errNoPassword refusal = "The password you are trying to remove from the user does not exist"
	errHash       refusal = "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"
	errSelector   refusal = "Selectors are not supported"
	errDatabases  refusal = "Restricting a user to some databases is not supported"
	errTooMany    refusal = "A user can have at most 4096 passwords and rules"

	errAfterAllKeys refusal = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have " +
		"any effect. Try 'resetkeys' to start with an empty list of patterns"
	errAfterAllChannels refusal = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does " +
		"not have any effect. Try 'resetchannels' to start with an empty list of channels"
)

// maxRules bounds the work of adding a rule, and of checking a request.
const maxRules = 4096

// blanks would split a name or a pattern when its line is read back.
const blanks = " \t\r\n\v\f\x00"

// A RuleError is a refused rule. Its text leaves the rule out, which may be a password.
type RuleError struct {
	Index  int
	Reason error
}

func (e *RuleError) Error() string { return fmt.Sprintf("rule %d: %v", e.Index+1, e.Reason) }

// With returns the user after all the rules, or an error, which is a *RuleError
// unless the name is at fault.
func (u *User) With(rules []string) (*User, error) {
	if u.name == "" || strings.ContainsAny(u.name, blanks) {
		return nil, errName
	}
	next := *u
	next.passwords, next.commands = slices.Clone(u.passwords), slices.Clone(u.commands)
	next.keys, next.channels = slices.Clone(u.keys), slices.Clone(u.channels)
	for i, rule := range rules {
		err := next.apply(rule)
		if len(next.passwords)+len(next.commands)+len(next.keys)+len(next.channels) > maxRules {
			err = errTooMany
		}
		if err != nil {
			return nil, &RuleError{i, err}
		}
	}
	return &next, nil
}

func (u *User) apply(rule string) error {
	switch word := strings.ToLower(rule); word {
	case "", "clearselectors", "alldbs":
	case "resetdbs":
		return errDatabases
	case "on", "off":
		u.enabled = word == "on"
	case "sanitize-payload", "skip-sanitize-payload":
		u.skipSanitize = word == "skip-sanitize-payload"
	case "nopass", "resetpass":
		u.noPassword, u.passwords = word == "nopass", nil
	case "allkeys", "~*", "resetkeys":
		u.allKeys, u.keys = word != "resetkeys", nil
	case "allchannels", "&*", "resetchannels":
		u.allChannels, u.channels = word != "resetchannels", nil
	case "allcommands", "+@all":
		u.allCommands, u.commands = true, nil
	case "nocommands", "-@all":
		u.allCommands, u.commands = false, nil
	case "reset":
		*u = *New(u.name)
	default:
		if strings.HasPrefix(word, "db=") {
			return errDatabases
		}
		return u.applyPrefixed(rule)
	}
	return nil
}

func (u *User) applyPrefixed(rule string) error {
	switch sign, rest := rule[0], rule[1:]; sign {
	case '>', '<':
		return u.setPassword(sha256.Sum256([]byte(rest)), sign == '>')
	case '#', '!':
		hash, err := hex.DecodeString(rest)
		if err != nil || len(hash) != sha256.Size || rest != strings.ToLower(rest) {
			return errHash
		}
		return u.setPassword(digest(hash), sign == '#')
	case '~':
		return u.addKeys("RW", rest)
	case '%':
		letters, pattern, _ := strings.Cut(rest, "~")
		return u.addKeys(strings.ToUpper(letters), pattern)
	case '&':
		return u.addChannels(rest)
	case '+', '-':
		return u.addCommands(strings.ToLower(rest), sign == '+')
	case '(':
		return errSelector
	}
	return errSyntax
}

func (u *User) setPassword(hash digest, valid bool) error {
	switch i := slices.Index(u.passwords, hash); {
	case valid && i < 0:
		u.noPassword, u.passwords = false, append(u.passwords, hash)
	case !valid && i < 0:
		return errNoPassword
	case !valid:
		u.passwords = slices.Delete(u.passwords, i, i+1)
	}
	return nil
}

func (u *User) addKeys(letters, pattern string) error {
	switch {
	case u.allKeys:
		return errAfterAllKeys
	case letters == "" || strings.Trim(letters, "RW") != "" || strings.ContainsAny(pattern, blanks):
		return errSyntax
	}
	i := slices.IndexFunc(u.keys, func(rule keyRule) bool { return string(rule.pattern) == pattern })
	if i < 0 {
		i, u.keys = len(u.keys), append(u.keys, keyRule{pattern: []byte(pattern)})
	}
	if strings.Contains(letters, "R") {
		u.keys[i].grants |= Read
	}
	if strings.Contains(letters, "W") {
		u.keys[i].grants |= Write
	}
	if pattern == "*" && u.keys[i].grants == Read|Write {
		// It is written as ~*, which no pattern may follow when it is read back.
		u.allKeys, u.keys = true, nil
	}
	return nil
}

func (u *User) addChannels(pattern string) error {
	switch {
	case u.allChannels:
		return errAfterAllChannels
	case strings.ContainsAny(pattern, blanks):
		return errSyntax
	case !slices.Contains(u.channels, pattern):
		u.channels = append(u.channels, pattern)
	}
	return nil
}

func (u *User) addCommands(subject string, allows bool) error {
	rule := commandRule{subject: subject, allows: allows}
	bar := strings.LastIndexByte(subject, '|')
	switch category, isCategory := strings.CutPrefix(subject, "@"); {
	case isCategory && IsCategory(category), IsCommand(subject):
	case !allows || bar < 0 || !IsCommand(subject[:bar]):
		return errUnknown
	case strings.Contains(subject[:bar], "|"):
		return errFirstArg
	case bar == len(subject)-1 || strings.ContainsAny(subject, blanks):
		return errSyntax
	case hasSubcommands(subject[:bar]):
		return errUnknown
	default:
		rule.command, rule.firstArg = subject[:bar], subject[bar+1:]
	}
	u.commands = append(slices.DeleteFunc(u.commands, func(old commandRule) bool {
		parent, _, _ := strings.Cut(old.subject, "|")
		return old.subject == subject || parent == subject
	}), rule)
	return nil
}
