package acl

import (
	"errors"
	"maps"
	"slices"
)

// Users holds users by name. It is never changed once shared.
type Users map[string]*User

// With returns a copy that has the user.
func (users Users) With(u *User) Users {
	next := Users{}
	maps.Copy(next, users)
	next[u.name] = u
	return next
}

// Declare adds a new user, given as a name and rules, to users that are not yet shared.
func (users Users) Declare(words []string) error {
	if len(words) == 0 {
		return errors.New("a user needs a name")
	}
	if users[words[0]] != nil {
		return errors.New("the user is declared twice")
	}
	u, err := New(words[0]).With(words[1:])
	if err == nil {
		users[u.name] = u
	}
	return err
}

// Sorted returns the users in the order of their names.
func (users Users) Sorted() (sorted []*User) {
	for _, name := range slices.Sorted(maps.Keys(users)) {
		sorted = append(sorted, users[name])
	}
	return sorted
}
