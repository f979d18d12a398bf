// Package bloom is a scalable Bloom filter that matches RedisBloom's bit for
// bit, false positives included, so that a filter can move between the two.
//
// A filter is a chain of layers. Items go into the newest; when that holds its
// capacity, a larger layer with half its error rate is appended.
//
// Every call that can allocate a layer takes maxSize, the largest [Filter.Size]
// that the caller allows, and fails with [ErrTooLarge] before allocating.
package bloom

import (
	"errors"
	"math"
)

// The errors of this package. A call that fails changes nothing.
var (
	ErrInvalid      = errors.New("bloom: invalid parameters or header")
	ErrTooLarge     = errors.New("bloom: filter would exceed the size limit")
	ErrFull         = errors.New("bloom: non-scaling filter is full")
	ErrCannotGrow   = errors.New("bloom: no capacity or error rate is left for another layer")
	ErrOffset       = errors.New("bloom: offset is outside the filter")
	ErrChunkTooLong = errors.New("bloom: chunk runs past the end of its layer")
)

const (
	maxErrorRate = 0.25

	// What RedisBloom counts for its own structures, in bytes.
	filterOverhead = 32
	layerOverhead  = 64

	// A double below 1 can be halved no more often than this, which bounds both
	// the layers of a filter and the probes of a layer.
	maxHalvings = 1075
)

// Params are the arguments of BF.RESERVE.
type Params struct {
	// ErrorRate is the wanted share of false positives, above 0 and below 1.
	// More than 0.25 counts as 0.25.
	ErrorRate float64
	// Capacity is the number of items in the first layer, at least 1.
	Capacity int64
	// Expansion is the ratio of each further layer's capacity to that of the
	// one before. Zero implies NonScaling.
	Expansion uint32
	// NonScaling makes a full filter refuse items instead of growing.
	NonScaling bool
}

// Filter is a set of byte strings that may report an item it was never given,
// but never misses one. Make one with [New] or [FromHeader]. Add, LoadChunk and
// View must not run concurrently with any other call; the other methods only read.
type Filter struct {
	layers     []layer // oldest first
	count      int64
	capacity   int64
	size       int64
	expansion  uint32
	nonScaling bool
	view       *View // nil, or maybe open
}

// New returns an empty filter, or ErrInvalid or ErrTooLarge.
func New(p Params, maxSize int64) (*Filter, error) {
	nonScaling := p.NonScaling || p.Expansion == 0
	errorRate := min(p.ErrorRate, maxErrorRate)
	if !nonScaling {
		// The rates of all layers to come add up to the requested one.
		errorRate /= 2
	}
	if !isRate(p.ErrorRate) || !isRate(errorRate) || p.Capacity < 1 {
		return nil, ErrInvalid
	}
	return fromPlans([]Layer{planLayer(p.Capacity, errorRate)}, p.Expansion, nonScaling, maxSize)
}

// A tiny filter is one allocation, so that a lookup waits for memory once. RedisBloom's default of 100 items is one.
type tiny struct {
	Filter
	layer [1]layer
	words [21]uint64 // which fills the allocator's 320 bytes
}

// With fewer than leastTinyWords, a filter takes much less memory in three allocations.
const leastTinyWords = 13

func fromPlans(plans []Layer, expansion uint32, nonScaling bool, maxSize int64) (*Filter, error) {
	var f *Filter
	var room []uint64
	if words := plans[0].Bits / 64; leastTinyWords <= words && words <= uint64(len(tiny{}.words)) {
		t := new(tiny)
		f, room = &t.Filter, t.words[:words]
		f.layers = t.layer[:0]
	} else {
		f = new(Filter)
	}
	f.size, f.expansion, f.nonScaling = filterOverhead, expansion, nonScaling
	for _, plan := range plans {
		if err := f.appendLayer(plan, room, maxSize); err != nil {
			return nil, err
		}
		room = nil
	}
	return f, nil
}

// Exists reports whether item may have been added.
func (f *Filter) Exists(item []byte) bool {
	return anyHas(f.layers, hashItem(item))
}

// Add inserts item and reports whether it was new; a false positive is not.
// It allocates only to grow, and fails with ErrFull, ErrTooLarge or ErrCannotGrow.
func (f *Filter) Add(item []byte, maxSize int64) (bool, error) {
	hash := hashItem(item)
	full := f.layers
	hasRoom := f.newest().Count < f.newest().Capacity
	if hasRoom {
		full = full[:len(full)-1] // insert tests the newest layer as it goes
	}
	if anyHas(full, hash) {
		return false, nil
	}
	if !hasRoom {
		if err := f.grow(maxSize); err != nil {
			return false, err
		}
	}
	var isNew bool
	if f.view == nil {
		isNew = f.newest().insert(hash)
	} else {
		isNew = f.insertViewed(hash)
	}
	if isNew {
		f.count++
	}
	return isNew, nil
}

// Count is the number of calls to Add that reported a new item.
func (f *Filter) Count() int64 { return f.count }

// Capacity is the sum of the layers' capacities.
func (f *Filter) Capacity() int64 { return f.capacity }

// Size is the filter's memory in bytes, as BF.INFO reports it: the bit arrays,
// 64 for each layer, and 32. It takes constant time.
func (f *Filter) Size() int64 { return f.size }

// Expansion returns the stored expansion, and whether the filter scales by it.
func (f *Filter) Expansion() (expansion uint32, scales bool) { return f.expansion, !f.nonScaling }

// Layers describes the layers, oldest first.
func (f *Filter) Layers() []Layer {
	described := make([]Layer, len(f.layers))
	for i := range f.layers {
		described[i] = f.layers[i].Layer
	}
	return described
}

// Clone returns a copy that shares no memory with f.
func (f *Filter) Clone() *Filter {
	clone, _ := fromPlans(f.Layers(), f.expansion, f.nonScaling, math.MaxInt64) // what exists is not too large
	for i := range f.layers {
		copy(clone.layers[i].bits.Words(), f.layers[i].bits.Words())
	}
	return clone
}

func (f *Filter) newest() *layer { return &f.layers[len(f.layers)-1] }

// CanGrow reports whether the filter scales, and has room for another layer.
func (f *Filter) CanGrow(maxSize int64) bool {
	plan, err := f.planNextLayer()
	return err == nil && fits(f.size, plan, maxSize)
}

func (f *Filter) grow(maxSize int64) error {
	plan, err := f.planNextLayer()
	if err != nil {
		return err
	}
	return f.appendLayer(plan, nil, maxSize)
}

func (f *Filter) planNextLayer() (Layer, error) {
	if f.nonScaling {
		return Layer{}, ErrFull
	}
	last, expansion := f.newest(), int64(f.expansion)
	errorRate := last.ErrorRate / 2
	if errorRate == 0 || len(f.layers) == maxHalvings || last.Capacity > (math.MaxInt64-f.capacity)/expansion {
		return Layer{}, ErrCannotGrow
	}
	return planLayer(last.Capacity*expansion, errorRate), nil
}

// appendLayer allocates the words if room is nil.
func (f *Filter) appendLayer(plan Layer, room []uint64, maxSize int64) error {
	if !fits(f.size, plan, maxSize) {
		return ErrTooLarge
	}
	l, err := newLayer(plan, room)
	if err != nil {
		return err
	}
	f.layers = append(f.layers, l)
	f.count += plan.Count
	f.capacity += plan.Capacity
	f.size += plan.size()
	return nil
}

// fits reports whether a filter of the given size has room for one more layer.
func fits(size int64, plan Layer, maxSize int64) bool {
	return size <= maxSize && plan.size() <= maxSize-size
}

// isRate is false for NaN.
func isRate(x float64) bool { return 0 < x && x < 1 }
