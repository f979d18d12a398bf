package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cellserver/cellserver/internal/acl"
)

// forgetUsersIn lets a flag win over the file's line for the same user.
func (l *loader) forgetUsersIn(flags []directive) {
	for _, flag := range flags {
		if words := strings.Fields(flag.value()); flag.name == "user" && len(words) > 0 {
			delete(l.settings.Users, words[0])
		}
	}
}

// finishUsers runs when every line and flag is known.
func (l *loader) finishUsers() error {
	s := l.settings
	if s.ACLFile != "" {
		if len(s.Users) > 0 {
			return errors.New("give users either in aclfile or by user settings, not both")
		}
		if err := s.LoadACLFile(); err != nil {
			return fmt.Errorf("aclfile: %w", err)
		}
	}
	if u := s.DefaultUser(); s.RequirePass != "" && (u.NoPassword() || !u.Accepts([]byte(s.RequirePass))) {
		l.ignore("requirepass (the rules of the default user override it)")
	}
	return nil
}

// LoadACLFile replaces the users with those of the file. As in Redis, it has no quoting.
func (s *Settings) LoadACLFile() error {
	path := resolve(s.Dir, s.ACLFile)
	content, err := readFile(path)
	if err != nil {
		return err
	}
	loaded := acl.Users{}
	for i, line := range splitLines(content) {
		// Not strings.Fields, since a password or a pattern may hold Unicode's spaces.
		switch words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' }); {
		case len(words) == 0 || words[0][0] == '#':
		case !strings.EqualFold(words[0], "user"):
			return fmt.Errorf("%s:%d: a line must start with the word user", path, i+1)
		default:
			if err := loaded.Declare(words[1:]); err != nil {
				return fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
		}
	}
	s.Users = loaded
	return nil
}

// SaveACLFile writes the users to the file.
func (s *Store) SaveACLFile() error {
	s.changing.Lock()
	defer s.changing.Unlock()
	settings := s.Load()
	var content strings.Builder
	for _, u := range settings.AllUsers().Sorted() {
		content.WriteString(u.String() + "\n")
	}
	return ReplaceFile(resolve(settings.Dir, settings.ACLFile), content.String())
}
