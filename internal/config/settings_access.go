package config

import (
	"strings"

	"github.com/cellserver/cellserver/internal/acl"
)

// AccessSettings say who may connect and what they may do.
type AccessSettings struct {
	ProtectedMode bool
	ACLFile       string
	// Users has the default user only once rules have been given for it. From then
	// on they decide, and not RequirePass.
	Users acl.Users
}

func accessSettings() []Setting {
	return []Setting{
		{Name: "protected-mode", Default: "yes", Live: true,
			Help:  "Turns away clients of other machines while the default user has no password.",
			field: func(s *Settings) field { return boolean{&s.ProtectedMode} }},
		{Name: "user", Help: "A user's name and rules, as for ACL SETUSER. Give it once for each user.",
			field: func(s *Settings) field { return users{&s.AccessSettings} }},
		{Name: "aclfile", Help: "A file of user lines, in place of the user setting. ACL LOAD reads it again and ACL SAVE writes it.",
			field: func(s *Settings) field { return text{&s.ACLFile} }},
	}
}

// DefaultUser returns the user of a new connection.
func (s *Settings) DefaultUser() *acl.User {
	if u := s.Users[acl.DefaultName]; u != nil {
		return u
	}
	return acl.Default(s.RequirePass)
}

// User returns the user with the name, or nil.
func (s *Settings) User(name string) *acl.User {
	if name == acl.DefaultName {
		return s.DefaultUser()
	}
	return s.Users[name]
}

// AllUsers includes the default user.
func (s *Settings) AllUsers() acl.Users { return s.Users.With(s.DefaultUser()) }

// applyRequirePass makes RequirePass the default user's only password, whatever its rules said.
func applyRequirePass(s *Settings) error {
	if u := s.Users[acl.DefaultName]; u != nil {
		s.Users = s.Users.With(u.WithOnlyPassword(s.RequirePass))
	}
	return nil
}

type users struct{ *AccessSettings }

// String is empty, since CONFIG GET is not the permission to see users.
func (f users) String() string { return "" }

func (f users) Set(value string) error {
	if value == "" {
		return nil
	}
	return f.Add([]string{value})
}

// Add also takes the name and rules as one word, which is how a flag may be quoted.
func (f users) Add(words []string) error {
	if len(words) == 1 {
		words = strings.Fields(words[0])
	}
	if f.Users == nil {
		f.Users = acl.Users{}
	}
	return f.Users.Declare(words)
}

func (f users) Items() (lines [][]string) {
	if f.ACLFile != "" {
		return nil
	}
	for _, u := range f.Users.Sorted() {
		lines = append(lines, u.Words())
	}
	return lines
}
