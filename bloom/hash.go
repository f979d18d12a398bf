package bloom

import "github.com/cellserver/cellserver/internal/util/murmur"

const hashSeed = 0xc6a4a7935bd1e995

// itemHash gives an item's probes: start, start + step, ..., wrapping at 64 bits.
type itemHash struct{ start, step uint64 }

func hashItem(item []byte) itemHash {
	start := murmur.Sum64A(item, hashSeed)
	return itemHash{start, murmur.Sum64A(item, start)}
}
