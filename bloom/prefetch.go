package bloom

import "github.com/cellserver/cellserver/internal/util/prefetch"

// cachedBytes is the size up to which a layer is likely to be in the processor's cache already.
const cachedBytes = 32 << 10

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

func (f *Filter) prefetchProbes(hash itemHash) {
	var addresses [48]uintptr
	count, probes := 0, int(f.newest().Probes)
	for i := len(f.layers) - 1; i >= 0 && f.layers[i].bytes() > cachedBytes; i-- {
		l := &f.layers[i]
		start, x := prefetch.Address(&l.bits.Words()[0]), hash.start
		for end := min(count+probes, len(addresses)); count < end; count++ {
			addresses[count] = start + uintptr(l.position(x)/8)
			x += hash.step
		}
		probes = firstProbes // older layers mostly lack the item
	}
	prefetch.Lines(addresses[:count])
}
