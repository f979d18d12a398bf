package value

import (
	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/util/allocation"
)

// A Filter is a Bloom filter as the value of a key.
type Filter struct{ *bloom.Filter }

// Type is the name of RedisBloom's module type.
func (Filter) Type() string { return "MBbloom--" }

// Encoding is what Redis says of any module's value.
func (Filter) Encoding() string { return "raw" }

// Empty is false: a filter without items still has its parameters.
func (Filter) Empty() bool { return false }

// Memory is a little more than BF.INFO reports, which is what RedisBloom would take.
func (f Filter) Memory() int64 {
	const ownHeads = 112
	return ownHeads + allocation.Size(int(f.Size()))
}

// Clone copies the filter with its bits.
func (f Filter) Clone() Object { return Filter{f.Filter.Clone()} }
