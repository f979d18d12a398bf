package lua

import (
	"sync/atomic"
	"unsafe"
)

// A string's hash is 0 until it has been used as a key, since most strings never are. Its other copies do
// not learn of that, so a long one has a memo just before its bytes, and is hashed only once.
const (
	hashMask         = 1<<(lengthShift-typeBits) - 1
	hasMemo          = 1 << 63
	memoSize         = 4
	shortestWithMemo = 17
)

func (v Value) hash() int { return int(v.bits >> typeBits & hashMask) }

// hashed gives equal strings equal bits.
func (v Value) hashed() Value {
	var hash uint32
	switch {
	case v.hash() != 0:
		return v
	case v.bits&hasMemo == 0:
		hash = hashOf(v.text())
	default:
		hash = v.rememberedHash()
	}
	v.bits = v.bits&^hasMemo | uint64(hash&hashMask)<<typeBits
	return v
}

// rememberedHash is atomic because states may share the string.
func (v Value) rememberedHash() uint32 {
	memo := (*atomic.Uint32)(unsafe.Add(v.pointer, -memoSize))
	if memo.Load() == 0 {
		memo.Store(hashOf(v.text()))
	}
	return memo.Load()
}

// hashOf is Redis's function, so that tables list their keys in the same order as there.
func hashOf(text string) uint32 {
	h := uint32(len(text))
	for i := len(text) - 1; i >= 0; i-- {
		h ^= h<<5 + h>>2 + uint32(text[i])
	}
	return h
}
