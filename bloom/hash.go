package bloom

import "encoding/binary"

const (
	murmurMultiplier = 0xc6a4a7935bd1e995
	murmurShift      = 47
)

// itemHash gives an item's probes: start, start + step, ..., wrapping at 64 bits.
type itemHash struct{ start, step uint64 }

func hashItem(item []byte) itemHash {
	start := murmur64A(item, murmurMultiplier)
	return itemHash{start, murmur64A(item, start)}
}

// murmur64A is MurmurHash64A, a variant of MurmurHash2 and unrelated in its
// results to MurmurHash3.
func murmur64A(data []byte, seed uint64) uint64 {
	h := seed ^ uint64(len(data))*murmurMultiplier
	for ; len(data) >= 8; data = data[8:] {
		block := foldHighBits(binary.LittleEndian.Uint64(data)*murmurMultiplier) * murmurMultiplier
		h = (h ^ block) * murmurMultiplier
	}
	if len(data) > 0 {
		var tail uint64
		for i := len(data) - 1; i >= 0; i-- {
			tail = tail<<8 | uint64(data[i])
		}
		h = (h ^ tail) * murmurMultiplier
	}
	return foldHighBits(foldHighBits(h) * murmurMultiplier)
}

func foldHighBits(x uint64) uint64 { return x ^ x>>murmurShift }
