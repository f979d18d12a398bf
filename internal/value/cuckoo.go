package value

import "github.com/cellserver/cellserver/internal/cuckoo"

// A Cuckoo is a cuckoo filter as the value of a key.
type Cuckoo struct{ *cuckoo.Filter }

// Type is the name of RedisBloom's module type.
func (Cuckoo) Type() string { return "MBbloomCF" }

// Encoding is what Redis says of any module's value.
func (Cuckoo) Encoding() string { return "raw" }

// Empty is false: a filter without items still has its parameters.
func (Cuckoo) Empty() bool { return false }

// Clone copies the filter with its slots.
func (f Cuckoo) Clone() Object { return Cuckoo{f.Filter.Clone()} }
