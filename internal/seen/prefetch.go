package seen

import (
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/prefetch"
)

// PrefetchedItems is how many hashes [Lookahead.Begin] takes.
const PrefetchedItems = 16

const lineSize = 64

// IsLarge is false of a filter that is likely to be in the processor's cache already.
func (f *Filter) IsLarge() bool { return f.blockBytes > 256<<10 }

// A Lookahead prefetches for some hashes that are to come. It only gives hints to the processor, so one that is out of date does no harm.
type Lookahead struct {
	// A span is a block's memory from about the bucket on, which a new entry moves.
	spans       [PrefetchedItems]struct{ start, end uintptr }
	next, count int
}

// Begin loads the heads of the first hashes' blocks together, and starts on their counts.
func (l *Lookahead) Begin(f *Filter, hashes Hashes) {
	l.next, l.count = 0, min(hashes.Len(), PrefetchedItems)
	places := make([]place, 0, PrefetchedItems)
	for i := range l.count {
		places = append(places, f.locate(hashes.at(i)))
	}
	counts := make([]uintptr, 0, PrefetchedItems)
	for i, p := range places {
		start, size := prefetch.Address(unsafe.SliceData(p.block.data)), uintptr(len(p.block.data))
		bucket := start + size*uintptr(p.bucket)/buckets
		l.spans[i].start, l.spans[i].end = (bucket-lineSize/2)&^(lineSize-1), start+size
		counts = append(counts, start)
	}
	prefetch.Lines(counts)
}

// PrefetchNext starts on the entries for one hash, shortly before its turn. A processor drops the requests beyond two dozen lines.
func (l *Lookahead) PrefetchNext() {
	if l.next == l.count {
		return
	}
	const mostLines = 16
	span, addresses := l.spans[l.next], make([]uintptr, 0, mostLines)
	for line := span.start; line < span.end && len(addresses) < mostLines; line += lineSize {
		addresses = append(addresses, line)
	}
	prefetch.Lines(addresses)
	l.next++
}

// after is called with each index of a call's hashes in turn.
func (l *Lookahead) after(f *Filter, hashes Hashes, i int) {
	const distance = 2
	if i+distance >= hashes.Len() || !f.IsLarge() {
		return
	}
	if l.next == l.count {
		l.Begin(f, hashes[(i+distance)*HashSize:])
	}
	l.PrefetchNext()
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
