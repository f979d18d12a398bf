// Package randomid names runs, streams, nodes and shards.
package randomid

import (
	"crypto/rand"
	"encoding/hex"
)

// Length is that of Redis's ids.
const Length = 40

// New returns Length hex digits.
func New() string {
	var id [Length / 2]byte
	_, _ = rand.Read(id[:]) // never fails
	return hex.EncodeToString(id[:])
}
