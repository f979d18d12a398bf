package value

import "github.com/cellserver/cellserver/bloom"

// A Filter is a Bloom filter as the value of a key.
type Filter struct{ *bloom.Filter }

// Type is the name of RedisBloom's module type.
func (Filter) Type() string { return "MBbloom--" }

// Memory is the size that BF.INFO reports.
func (f Filter) Memory() int64 { return f.Size() }

// Clone copies the filter with its bits.
func (f Filter) Clone() Object { return Filter{f.Filter.Clone()} }
