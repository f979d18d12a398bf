// Package murmur is the hash function of Redis's Bloom filters, cuckoo filters and HyperLogLogs.
package murmur

import "encoding/binary"

const (
	multiplier = 0xc6a4a7935bd1e995
	shift      = 47
)

// Sum64A is MurmurHash64A, a variant of MurmurHash2 and unrelated in its
// results to MurmurHash3.
func Sum64A(data []byte, seed uint64) uint64 {
	h := seed ^ uint64(len(data))*multiplier
	for ; len(data) >= 8; data = data[8:] {
		block := foldHighBits(binary.LittleEndian.Uint64(data)*multiplier) * multiplier
		h = (h ^ block) * multiplier
	}
	if len(data) > 0 {
		var tail uint64
		for i := len(data) - 1; i >= 0; i-- {
			tail = tail<<8 | uint64(data[i])
		}
		h = (h ^ tail) * multiplier
	}
	return foldHighBits(foldHighBits(h) * multiplier)
}

func foldHighBits(x uint64) uint64 { return x ^ x>>shift }
