package commands

import (
	"crypto/sha256"
	"crypto/subtle"
)

// NeedsPassword reports whether a new client must authenticate.
func (e *Engine) NeedsPassword() bool { return e.Settings.Load().RequirePass != "" }

// Authenticate reports whether the credentials are those of a user who may see
// the server's status, which names keys. An empty user is the default one.
func (e *Engine) Authenticate(user, password string) (mayReadStatus bool) {
	required := e.Settings.Load().RequirePass
	want, got := sha256.Sum256([]byte(required)), sha256.Sum256([]byte(password))
	return (user == "" || user == defaultUser) && (required == "" || subtle.ConstantTimeCompare(want[:], got[:]) == 1)
}
