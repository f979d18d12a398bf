package bloom

import (
	"math/bits"
	"slices"
)

const (
	// firstProbes of every layer are tested together. In a full layer, 3 of 4 absent items fail them.
	firstProbes = 2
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
			passed = passed<<1 | group[i].passesFirstProbes(hash)
		}
		for ; passed != 0; passed &= passed - 1 {
			if group[len(group)-1-bits.TrailingZeros64(passed)].hasFrom(firstProbes, hash) {
				return true
			}
		}
	}
	return false
}

// passesFirstProbes gives 1 or 0.
func (l *layer) passesFirstProbes(hash itemHash) uint64 {
	if l.Probes < firstProbes { // only in a header from elsewhere
		hash.step = 0
	}
	words := l.bits.Words()
	first, second := l.position(hash.start), l.position(hash.start+hash.step)
	return words[first/64] >> (first % 64) & (words[second/64] >> (second % 64)) & 1
}

// hasFrom tests an item's probes, but for so many at the start.
func (l *layer) hasFrom(skipped uint32, hash itemHash) bool {
	words, x := l.bits.Words(), hash.start+uint64(skipped)*hash.step
	for left := int(l.Probes) - int(skipped); left > 0; left -= probesPerBranch {
		all := uint64(1)
		for range min(left, probesPerBranch) {
			at := l.position(x)
			all &= words[at/64] >> (at % 64)
			x += hash.step
		}
		if all == 0 {
			return false
		}
	}
	return true
}
