package bloom

import "github.com/cellserver/cellserver/internal/util/prefetch"

const (
	// A layer of up to tinyBytes is loaded whole, which needs no hash.
	tinyBytes = 320
	// cachedBytes is the size up to which a layer is likely to be in the processor's cache already.
	cachedBytes = 128 << 10
)

// Prefetch starts to load the memory that Add or Exists will need for the items,
// so that a filter waits for them together. Give it a few at a time, shortly before their turn.
// It changes no result.
func (f *Filter) Prefetch(items [][]byte) {
	switch newest := f.newest(); {
	case newest.bytes() <= tinyBytes:
		prefetch.Slice(newest.bits.Words())
	case newest.bytes() > cachedBytes:
		for _, item := range items {
			f.prefetchProbes(hashItem(item))
		}
	}
}

func (f *Filter) prefetchProbes(hash itemHash) {
	var addresses [40]uintptr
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
