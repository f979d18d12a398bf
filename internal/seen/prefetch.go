package seen

import (
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/prefetch"
)

// PrefetchedHeads is how many hashes [Filter.PrefetchHeads] takes.
const PrefetchedHeads = 16

const lineSize = 64

// IsLarge is false of a filter that is likely to be in the processor's cache already.
func (f *Filter) IsLarge() bool { return f.blockBytes > 256<<10 }

// PrefetchHeads loads the heads of some hashes' blocks together, and then starts on their counts.
func (f *Filter) PrefetchHeads(hashes Hashes) {
	blocks := make([]*block, 0, PrefetchedHeads)
	for i := range min(hashes.Len(), PrefetchedHeads) {
		blocks = append(blocks, f.locate(hashes.at(i)).block)
	}
	addresses := make([]uintptr, 0, PrefetchedHeads)
	for _, b := range blocks {
		addresses = append(addresses, prefetch.Address(unsafe.SliceData(b.data)))
	}
	prefetch.Lines(addresses)
}

// PrefetchBlock starts to load the entries from about the first hash's bucket on, which a new one moves.
// It is for one hash at a time, shortly before its turn: a processor drops the requests beyond two dozen lines.
func (f *Filter) PrefetchBlock(hashes Hashes) { prefetchBlock(f.locate(hashes.at(0)), linesToRecord) }

const linesToPeek, linesToRecord = 3, 20

func prefetchBlock(p place, lines int) {
	data := p.block.data
	start := prefetch.Address(unsafe.SliceData(data))
	addresses := make([]uintptr, 0, linesToRecord)
	from := max(len(data)*p.bucket/buckets-lineSize/2, lineSize)
	for at := from; at < min(len(data)+lineSize, from+lines*lineSize); at += lineSize {
		addresses = append(addresses, start+uintptr(at))
	}
	prefetch.Lines(addresses)
}

// prefetchAfter is called with each index of a call's hashes in turn.
func (f *Filter) prefetchAfter(hashes Hashes, i, lines int) {
	ahead := i + 1 + linesToRecord/lines // the fewer lines each takes, the more can be on their way
	if ahead >= hashes.Len() || !f.IsLarge() {
		return
	}
	if i%PrefetchedHeads == 0 {
		f.PrefetchHeads(hashes[ahead*HashSize:])
	}
	prefetchBlock(f.locate(hashes.at(ahead)), lines)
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
