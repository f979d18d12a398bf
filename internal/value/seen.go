package value

import "github.com/cellserver/cellserver/internal/seen"

// Seen is the value of a key of CL.SEEN.
type Seen struct{ *seen.Filter }

// Type has the nine characters of a module type's name.
func (Seen) Type() string { return "cell-seen" }

// Encoding is what Redis says of any module's value.
func (Seen) Encoding() string { return "raw" }

// Empty is false: the key goes when it expires.
func (Seen) Empty() bool { return false }

// Clone shares memory with the original until either changes it.
func (s Seen) Clone() Object { return Seen{s.Filter.Clone()} }
