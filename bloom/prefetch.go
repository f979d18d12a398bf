package bloom

import "github.com/cellserver/cellserver/internal/util/prefetch"

// cachedBytes is the size up to which a layer is likely to be in the processor's cache already.
const cachedBytes = 256 << 10

// Prefetch starts to load the memory that Add or Exists will need for the items,
// so that a large filter waits for them together. Give it a few dozen at a time.
// It changes no result.
func (f *Filter) Prefetch(items [][]byte) {
	if f.newest().bytes() <= cachedBytes {
		return
	}
	var room [128]uintptr
	addresses := room[:0]
	for _, item := range items {
		hash, probes := hashItem(item), f.newest().Probes
		for i := len(f.layers) - 1; i >= 0 && f.layers[i].bytes() > cachedBytes; i-- {
			l := &f.layers[i]
			words, x := l.bits.Words(), hash.start
			for range min(probes, l.Probes) {
				addresses = append(addresses, prefetch.Address(&words[l.position(x)/64]))
				if len(addresses) == len(room) {
					prefetch.Lines(addresses)
					addresses = room[:0]
				}
				x += hash.step
			}
			probes = firstProbes // older layers mostly lack the item
		}
	}
	prefetch.Lines(addresses)
}
