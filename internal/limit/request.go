package limit

import (
	"bytes"
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/util/words"
	"github.com/cellserver/cellserver/keyspace"
)

const maxChecks = 256

// A Request asks several limits at once, and is charged to all of them or none.
type Request struct {
	Checks []Check
	// Peek asks for the verdict, and changes nothing.
	Peek bool
	// All asks that each check's Decision tell what its key has left, even if another rule refuses.
	All bool
	// Verdict is the answer, once the request is decided.
	Verdict Verdict
}

// A Check is one key's part of a request.
type Check struct {
	Name []byte
	Rule Rule
	// Key is Name, hashed by the engine.
	Key keyspace.Key
	// Decision is what this rule said, once the request is decided.
	Decision Decision

	// text is the rule's, in a policy.
	text []byte
	// old is the state before the request, or nil, and next is the one after it.
	old, next []byte
	oldExpiry int64 // in milliseconds
	// idle means that a policy's request leaves this rule's state as it is.
	idle bool
}

// refuses is false of a shadow, whatever it has decided.
func (c *Check) refuses() bool { return c.Decision.Limited && !c.Rule.Shadow }

// outcome is the state to keep, with its expiry in milliseconds, given whether the whole request is refused.
func (c *Check) outcome(refused bool) (state []byte, expiry int64) {
	expiry = WholeMillis(time.Duration(c.Decision.Expiry))
	switch {
	case c.Decision.Penalized:
		return c.next, max(expiry, c.oldExpiry)
	case refused, c.Decision.Limited, c.idle:
		return c.old, c.oldExpiry
	}
	return c.next, expiry
}

// Reset empties the request for reuse, and lets go of the names.
func (r *Request) Reset() {
	clear(r.Checks)
	r.Checks, r.Peek, r.All = r.Checks[:0], false, false
}

func (r *Request) repeatsKey(i int) bool {
	for earlier := range i {
		if bytes.Equal(r.Checks[earlier].Name, r.Checks[i].Name) {
			return true
		}
	}
	return false
}

func errRepeatedKey(name []byte) error {
	return fmt.Errorf("key '%s' is given twice", words.Quote(name))
}
