//go:build (amd64 || arm64) && !portable && !race

package table

import (
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/prefetch"
)

// A Prefetcher loads the memory of a batch of lookups side by side. Each lookup
// in a large table waits for memory twice: for its bucket, then for its record.
//
// It takes no lock, because a locked instruction waits for the loads before it,
// and then nothing overlaps. So it reads tables while they change, and this file
// is left out under the race detector. That is safe because it reaches slices
// only through atomic pointers, reads no more than a word at a time, checks each
// index, and uses what it finds only as a hint.
type Prefetcher struct {
	Hints
	lookups   []lookup
	addresses []uintptr
	// middles are the lines between the ends of long records, of which so many have been asked for.
	middles []uintptr
	asked   int
}

type lookup struct {
	table   *shown
	segment *segment
	bucket  int32
	hint    int32 // an index
}

// Add notes that t.Find will be called. A small table is left alone, as is nil.
func (p *Prefetcher) Add(t *Table, hash uint64) {
	p.all = append(p.all, Hint{hash, nowhere})
	if t == nil {
		return
	}
	if s := t.shown.Load(); s != nil {
		p.lookups = append(p.lookups, lookup{table: s, hint: int32(len(p.all) - 1)})
	}
}

// Finish starts to load what the lookups will read, and leaves a hint for each. Each step is a short loop of
// its own, so that the processor searches for many pages at once: even a prefetch waits until its page is found.
func (p *Prefetcher) Finish() {
	p.loadBuckets()
	for i := range p.lookups {
		l := &p.lookups[i]
		hint := &p.all[l.hint]
		hint.Place = l.segment.ring().guess(int(l.bucket), hint.Hash)
	}
	p.loadRecords()
	clear(p.lookups)
	p.lookups = p.lookups[:0]
}

func (p *Prefetcher) loadBuckets() {
	addresses := p.addresses
	for i := range p.lookups {
		l := &p.lookups[i]
		directory, pos := l.table.directory, position(p.all[l.hint].Hash)
		link := &directory[uint64(pos)*uint64(len(directory))>>32]
		segment := link.segment
		home := segment.ring().home(pos, link.depth)
		l.segment, l.bucket = segment, int32(home)
		addresses = append(addresses, prefetch.Address(segment)+uintptr(home)*unsafe.Sizeof(bucket{}))
	}
	p.addresses = addresses
	p.Load()
}

func (p *Prefetcher) loadRecords() {
	addresses := p.addresses
	p.middles, p.asked = p.middles[:0], 0
	for i := range p.lookups {
		l := &p.lookups[i]
		first, last := recordEnds(l.table.slabs, ref(p.all[l.hint].Place))
		if first == 0 {
			continue
		}
		addresses = append(addresses, first, last)
		if last-first > lineSize {
			p.noteMiddles(first, last)
		}
	}
	p.addresses = addresses
	p.Load()
}

// Load starts to load the addresses that have been noted.
func (p *Prefetcher) Load() {
	prefetch.Lines(p.addresses)
	p.addresses = p.addresses[:0]
}

const (
	lineSize = 64
	// mostMiddles covers a subject's record, all of which a policy reads. In a longer one, the processor sees the pattern itself.
	mostMiddles = 7
)

func (p *Prefetcher) noteMiddles(first, last uintptr) {
	if last-first > (mostMiddles+1)*lineSize {
		return
	}
	for middle := first + lineSize; middle < last; middle += lineSize {
		p.middles = append(p.middles, middle)
	}
}

// Continue loads some more of the batch's long records. Call it as each is read: asked for all
// at once, they would fill the processor's queue, and it would wait with nothing else to do.
func (p *Prefetcher) Continue() {
	if p.asked < len(p.middles) {
		p.loadMiddles()
	}
}

func (p *Prefetcher) loadMiddles() {
	end := min(p.asked+mostMiddles, len(p.middles))
	prefetch.Lines(p.middles[p.asked:end])
	p.asked = end
}

// prefetchRecords starts to load up to prefetchRun records.
func (t *Table) prefetchRecords(refs []ref) {
	var addresses [2 * prefetchRun]uintptr
	for i, r := range refs {
		addresses[2*i], addresses[2*i+1] = recordEnds(t.slabs, r)
	}
	prefetch.Lines(addresses[:2*len(refs)])
}

// recordEnds gives the addresses of a record's first and last bytes, which may lie in two cache lines.
func recordEnds(slabs []slab, r ref) (first, last uintptr) {
	if r.slab() >= len(slabs) {
		return 0, 0
	}
	s := &slabs[r.slab()]
	page, offset := s.locate(r)
	if page >= len(s.pages) {
		return 0, 0
	}
	first = prefetch.Address(unsafe.SliceData(s.pages[page].data)) + uintptr(offset)
	return first, first + uintptr(s.size) - 1
}
