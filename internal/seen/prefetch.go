package seen

import (
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/prefetch"
)

// PrefetchedItems is how many hashes [Filter.Prefetch] takes.
const PrefetchedItems = 16

const lineSize = 64

// IsLarge is false of a filter that is likely to be in the processor's cache already.
func (f *Filter) IsLarge() bool { return f.blockBytes > 512<<10 }

// Prefetch starts to load the memory that some hashes will need: the counts, and the entries from about the bucket on,
// since a new entry moves those. It changes no result.
func (f *Filter) Prefetch(hashes Hashes) {
	const linesPerItem = 16
	addresses := make([]uintptr, 0, PrefetchedItems*linesPerItem)
	for i := range min(hashes.Len(), PrefetchedItems) {
		p := f.locate(hashes.at(i))
		data := p.block.data
		start, from := prefetch.Address(unsafe.SliceData(data)), len(data)*p.bucket/buckets
		addresses = append(addresses, start)
		for at := from; at < min(len(data), from+(linesPerItem-1)*lineSize); at += lineSize {
			addresses = append(addresses, start+uintptr(at))
		}
	}
	prefetch.Lines(addresses)
}

// prefetchFrom is called with each index in turn.
func (f *Filter) prefetchFrom(hashes Hashes, i int) {
	if i%PrefetchedItems == 0 && i+1 < hashes.Len() && f.IsLarge() {
		f.Prefetch(hashes[i*HashSize:])
	}
}

// AppendHeads appends the addresses of the cohorts, and of the first block's head.
func (f *Filter) AppendHeads(addresses []uintptr) []uintptr {
	for t := 0; t < len(f.cohorts); t += lineSize / int(unsafe.Sizeof(cohort{})) {
		addresses = append(addresses, prefetch.Address(&f.cohorts[t]))
	}
	return append(addresses, prefetch.Address(&f.blocks[0]))
}

// FirstBlock has all the entries of a small filter. It is only for prefetching.
func (f *Filter) FirstBlock() []byte { return f.blocks[0].data }
