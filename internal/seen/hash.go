package seen

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/spaolacci/murmur3"
)

// HashSize is the bytes of an item's hash.
const HashSize = 16

// Hashes are those of some items under one seed, end to end. Each is the 128 bits of MurmurHash3, in little-endian order.
type Hashes []byte

// Append adds an item's hash.
func (h Hashes) Append(seed uint32, item []byte) Hashes {
	low, high := murmur3.Sum128WithSeed(item, seed)
	h = binary.LittleEndian.AppendUint64(h, low)
	return binary.LittleEndian.AppendUint64(h, high)
}

// AppendAll adds the hash of each item.
func (h Hashes) AppendAll(seed uint32, items [][]byte) Hashes {
	h = slices.Grow(h, len(items)*HashSize)
	for _, item := range items {
		h = h.Append(seed, item)
	}
	return h
}

// Len is the number of items.
func (h Hashes) Len() int { return len(h) / HashSize }

func (h Hashes) at(i int) (low, high uint64) {
	hash := h[i*HashSize:][:HashSize]
	return binary.LittleEndian.Uint64(hash), binary.LittleEndian.Uint64(hash[8:])
}

// A place is where a hash belongs. From its lowest bit up, a hash gives the bucket, the block and the rest.
type place struct {
	block  *block
	bucket int
	rest   uint64
}

func (f *Filter) locate(low, high uint64) place {
	count := uint64(len(f.blocks))
	level := uint(bits.Len64(count)) - 1
	index := low >> bucketBits & (1<<level - 1)
	if wasSplit := index < count-(1<<level); wasSplit {
		level++
		index = low >> bucketBits & (1<<level - 1)
	}
	used := bucketBits + level
	return place{&f.blocks[index], int(low % buckets), low>>used | high<<(64-used)}
}
