package bloom

import "github.com/cellserver/cellserver/internal/util/prefetch"

// cachedBytes is the size up to which a layer is likely to be in the processor's cache already.
const cachedBytes = 32 << 10

// mostLines bounds the prefetches for one item, since a processor drops those that it has no room for.
const mostLines = 56

// Prefetch starts to load the memory that Add or Exists will need for the items, so that a large filter waits
// for it all together. Give it each item shortly before its turn. It changes no result.
func (f *Filter) Prefetch(items [][]byte) {
	if f.newest().bytes() <= cachedBytes {
		return
	}
	for _, item := range items {
		f.prefetchProbes(hashItem(item))
	}
}

// prefetchProbes asks for the first probes of each large layer, and then for the rest of the newest's.
func (f *Filter) prefetchProbes(hash itemHash) {
	addresses := make([]uintptr, 0, mostLines)
	for i := len(f.layers) - 1; i >= 0 && f.layers[i].bytes() > cachedBytes; i-- {
		addresses = f.layers[i].appendProbes(addresses, hash, 0, firstProbes)
	}
	newest := f.newest()
	prefetch.Lines(newest.appendProbes(addresses, hash, firstProbes, newest.Probes))
}

// appendProbes stops when addresses is full.
func (l *layer) appendProbes(addresses []uintptr, hash itemHash, from, to uint32) []uintptr {
	start, x := prefetch.Address(&l.bits.Words()[0]), hash.start+uint64(from)*hash.step
	for ; from < to && len(addresses) < cap(addresses); from++ {
		addresses = append(addresses, start+uintptr(l.position(x)/8))
		x += hash.step
	}
	return addresses
}
