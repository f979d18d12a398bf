package bloom

import (
	"math/bits"
	"slices"
)

const (
	// firstProbes of every layer are tested together. In a full layer, 7 of 8 absent items fail them.
	firstProbes = 3
	// Then this many are tested before each branch, so that their cache misses overlap.
	probesPerBranch = 4
)

// anyHas tests the first probes of all layers with no branch between them, since
// a filter that has grown has a dozen layers, and would else wait for each in turn.
func anyHas(layers []layer, hash itemHash) bool {
	if len(layers) == 1 {
		return layers[0].hasFrom(0, hash)
	}
	for group := range slices.Chunk(layers, 64) {
		var passed uint64 // a bit for each layer, the newest lowest, because that holds the most items
		for i := range group {
			passed = passed<<1 | group[i].allSet(hash, 0, firstProbes)
		}
		for ; passed != 0; passed &= passed - 1 {
			if group[len(group)-1-bits.TrailingZeros64(passed)].hasFrom(firstProbes, hash) {
				return true
			}
		}
	}
	return false
}

// hasFrom tests an item's probes, but for so many at the start.
func (l *layer) hasFrom(skipped uint32, hash itemHash) bool {
	for from := skipped; from < l.Probes; from += probesPerBranch {
		if l.allSet(hash, from, from+probesPerBranch) == 0 {
			return false
		}
	}
	return true
}

// allSet gives 1 or 0, for those of a range of probes that the layer has. No branch depends on a bit.
func (l *layer) allSet(hash itemHash, from, to uint32) uint64 {
	words, x := l.bits.Words(), hash.start+uint64(from)*hash.step
	all := uint64(1)
	for range min(to, l.Probes) - from {
		at := l.position(x)
		all &= words[at/64] >> (at % 64)
		x += hash.step
	}
	return all
}
