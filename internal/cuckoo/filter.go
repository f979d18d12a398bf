// Package cuckoo is a cuckoo filter that matches RedisBloom's bit for bit, so that one can move between the two.
//
// A filter is a chain of sub-filters, each a table of buckets. An item is kept as a
// fingerprint of one byte, in one of the two buckets that its hash gives it in any of them.
//
// Every call that can allocate a sub-filter takes maxSize, and fails with [ErrTooLarge] before allocating.
package cuckoo

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/cellserver/cellserver/bloom"
	"github.com/cellserver/cellserver/internal/util/allocation"
)

// The errors of this package. A call that fails changes nothing.
var (
	ErrInvalid    = errors.New("cuckoo: invalid parameters or header")
	ErrFull       = errors.New("cuckoo: filter is full")
	ErrCannotGrow = errors.New("cuckoo: filter can have no more sub-filters")
	ErrChunk      = errors.New("cuckoo: chunk does not lie within one sub-filter")
	// ErrTooLarge is the Bloom filters' error, since one limit bounds both kinds.
	ErrTooLarge = bloom.ErrTooLarge
)

// The largest parameters.
const (
	MaxCapacity   = 1 << 30
	MaxBucketSize = math.MaxUint8
	MaxIterations = math.MaxUint16
	MaxExpansion  = 1 << 15
	MaxSubFilters = math.MaxUint16
)

const (
	// What RedisBloom counts for its own structures, in bytes.
	filterOverhead    = 40
	subFilterOverhead = 16

	// maxSlots is more than a server holds, and small enough to be multiplied by an expansion.
	maxSlots = min(1<<40, math.MaxInt)
)

// Params are the arguments of CF.RESERVE.
type Params struct {
	Capacity   int64
	BucketSize int64
	// Iterations is how many fingerprints an item may displace before the filter grows.
	Iterations int64
	// Expansion is the ratio of a sub-filter's size to that of the one before. With 0 the filter does not grow.
	Expansion int64
}

// A Filter is a multiset of byte strings that may report an item it was never given.
// It is for one goroutine at a time, apart from its [View].
type Filter struct {
	subFilters     []subFilter // oldest first
	items, deletes uint64
	iterations     uint16
	expansion      uint16
	allocated      int64 // for the slots
}

// New returns an empty filter, or ErrInvalid or ErrTooLarge.
func New(p Params, maxSize int64) (*Filter, error) {
	within := func(n, least, most int64) bool { return least <= n && n <= most }
	if !within(p.Capacity, 1, MaxCapacity) || !within(p.BucketSize, 1, MaxBucketSize) ||
		!within(p.Iterations, 1, MaxIterations) || !within(p.Expansion, 0, MaxExpansion) {
		return nil, ErrInvalid
	}
	return FromHeader(Header{
		Buckets:    roundUpToPowerOfTwo(max(p.Capacity/p.BucketSize, 1)),
		SubFilters: 1,
		BucketSize: uint16(p.BucketSize),
		Iterations: uint16(p.Iterations),
		Expansion:  uint16(roundUpToPowerOfTwo(p.Expansion)),
	}, maxSize)
}

func roundUpToPowerOfTwo(n int64) uint64 {
	if n == 0 {
		return 0
	}
	return 1 << bits.Len64(uint64(n-1))
}

// Exists reports whether item may be in the filter.
func (f *Filter) Exists(item []byte) bool {
	_, at := f.search(markOf(item))
	return at >= 0
}

// Count is at least how often item is in the filter. If its two buckets are one, it counts double.
func (f *Filter) Count(item []byte) (count int) {
	m := markOf(item)
	for i := range f.subFilters {
		s := &f.subFilters[i]
		for _, hash := range [...]uint64{m.hash, m.otherHash()} {
			count += bytes.Count(s.bucket(hash), []byte{m.fingerprint})
		}
	}
	return count
}

// Add stores item once more. It allocates only to grow, and fails with ErrFull, ErrTooLarge or ErrCannotGrow.
func (f *Filter) Add(item []byte, maxSize int64) error {
	m := markOf(item)
	if !f.place(m) && !f.newest().displace(m, int(f.iterations)) {
		if err := f.grow(maxSize); err != nil {
			return err
		}
		f.newest().place(m)
	}
	f.items++
	return nil
}

// Delete removes item once, and reports whether it was there. After many deletes it compacts the filter.
func (f *Filter) Delete(item []byte) bool {
	s, at := f.search(markOf(item))
	if at < 0 {
		return false
	}
	s.vacate(at)
	f.items--
	f.deletes++
	if len(f.subFilters) > 1 && f.deletes > f.items/10 {
		f.compact(whileEmptied)
	}
	return true
}

// search returns the first slot with the mark, newest sub-filter first, or -1.
func (f *Filter) search(m mark) (*subFilter, int) {
	for i := len(f.subFilters) - 1; i >= 0; i-- {
		s := &f.subFilters[i]
		if at := s.find(m, m.fingerprint); at >= 0 {
			return s, at
		}
	}
	return nil, -1
}

func (f *Filter) place(m mark) bool {
	for i := len(f.subFilters) - 1; i >= 0; i-- {
		if f.subFilters[i].place(m) {
			return true
		}
	}
	return false
}

func (f *Filter) newest() *subFilter { return &f.subFilters[len(f.subFilters)-1] }

func (f *Filter) grow(maxSize int64) error {
	last := f.newest()
	slots := f.Slots() + int64(len(last.slots))*int64(f.expansion)
	switch {
	case f.expansion == 0:
		return ErrFull
	case !fits(slots, len(f.subFilters)+1, maxSize):
		return ErrTooLarge
	case slots > maxSlots || len(f.subFilters) == MaxSubFilters:
		return ErrCannotGrow
	}
	f.appendSubFilter((last.mask+1)*uint64(f.expansion), last.bucketSize)
	return nil
}

// fits leaves out the overhead that every filter has, so that the largest capacity fits in a gigabyte.
func fits(slots int64, subFilters int, maxSize int64) bool {
	return slots+int64(subFilters-1)*subFilterOverhead <= maxSize
}

func (f *Filter) appendSubFilter(buckets uint64, bucketSize int) {
	s := subFilter{slots: make([]byte, int(buckets)*bucketSize), mask: buckets - 1, bucketSize: bucketSize}
	if len(f.subFilters) > 0 {
		s.offset = f.Slots()
	}
	f.subFilters = append(f.subFilters, s)
	f.allocated += allocation.Size(len(s.slots))
}

func (f *Filter) dropNewest() {
	f.allocated -= allocation.Size(len(f.newest().slots))
	f.subFilters = slices.Delete(f.subFilters, len(f.subFilters)-1, len(f.subFilters))
}

// SubFilters counts the sub-filters.
func (f *Filter) SubFilters() int { return len(f.subFilters) }

// Slots counts the slots of all sub-filters, which take a byte each.
func (f *Filter) Slots() int64 { return f.newest().end() }

// Size is the memory that RedisBloom would take, as CF.INFO reports it.
func (f *Filter) Size() int64 {
	return filterOverhead + int64(len(f.subFilters))*subFilterOverhead + f.Slots()
}

// Memory is the bytes that the filter takes here.
func (f *Filter) Memory() int64 {
	return allocation.Size(int(unsafe.Sizeof(*f))) + allocation.Size(len(f.subFilters)*int(unsafe.Sizeof(subFilter{}))) + f.allocated
}

// Clone returns a copy that shares no memory with f.
func (f *Filter) Clone() *Filter {
	clone := *f
	clone.subFilters = slices.Clone(f.subFilters)
	for i := range clone.subFilters {
		s := &clone.subFilters[i]
		s.slots, s.view = bytes.Clone(s.slots), nil
	}
	return &clone
}
