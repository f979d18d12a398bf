package bloom

import (
	"math"
	"math/bits"

	"github.com/bits-and-blooms/bitset"
)

const (
	// RedisBloom's values. With more digits, some error rates get one probe less.
	shortLn2        = 0.693147180559945
	shortLn2Squared = 0.480453013918201

	// maxLayerBits is past any memory, and keeps sums of sizes from overflowing.
	maxLayerBits = 1 << 62
)

// Layer describes one of a filter's bit arrays, which RedisBloom calls sub-filters.
type Layer struct {
	Bits        uint64 // length of the array, a multiple of 64
	Probes      uint32 // bits set for each item
	Capacity    int64
	Count       int64
	ErrorRate   float64
	bitsPerItem float64
}

// planLayer sizes an empty layer.
func planLayer(capacity int64, errorRate float64) Layer {
	bitsPerItem := -roundedLog(errorRate) / shortLn2Squared
	wanted := uint64(min(max(float64(capacity)*bitsPerItem, 1), maxLayerBits))
	return Layer{
		Bits:        (wanted + 63) &^ 63,
		Probes:      uint32(probesFor(bitsPerItem)),
		Capacity:    capacity,
		ErrorRate:   errorRate,
		bitsPerItem: bitsPerItem,
	}
}

func probesFor(bitsPerItem float64) float64 { return math.Ceil(shortLn2 * bitsPerItem) }

func (l Layer) bytes() int64 { return int64(l.Bits / 8) }
func (l Layer) size() int64  { return layerOverhead + l.bytes() }

// layer is a Layer with its bits. Only insert and overwrite change them.
type layer struct {
	bits       bitset.BitSet
	reciprocal uint64 // (2⁶⁴ - 1) / Bits
	Layer
}

func newLayer(plan Layer, room []uint64) (layer, error) {
	set := bitset.From(room)
	if room == nil {
		set = bitset.New(uint(plan.Bits))
	}
	if uint64(set.Len()) != plan.Bits { // more than the platform can address
		return layer{}, ErrTooLarge
	}
	return layer{bits: *set, reciprocal: math.MaxUint64 / plan.Bits, Layer: plan}, nil
}

// position is x mod Bits without a division. The estimated quotient is at most
// one too small, so the remainder is either r or r - Bits, whichever does not wrap.
func (l *layer) position(x uint64) uint64 {
	quotient, _ := bits.Mul64(x, l.reciprocal)
	r := x - quotient*l.Bits
	less, wrapped := bits.Sub64(r, l.Bits, 0)
	return less + l.Bits&-wrapped
}

// insert sets an item's bits, and counts it if any of them was clear. No branch
// depends on a bit, so all the cache misses overlap.
func (l *layer) insert(hash itemHash) (isNew bool) {
	words, x := l.bits.Words(), hash.start
	var changed uint64
	for range l.Probes {
		at := l.position(x)
		bit := uint64(1) << (at % 64)
		changed |= bit &^ words[at/64]
		words[at/64] |= bit
		x += hash.step
	}
	if changed != 0 {
		l.Count++
	}
	return changed != 0
}
