//go:build (amd64 || arm64) && !portable && !race

package table

import (
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/prefetch"
)

// recordLead is how many lookups before its own a record is asked for. Asked for all at
// once, records would fill the processor's queue, and it would wait with nothing else to do.
const recordLead = 10

// A Prefetcher loads the memory of a batch's lookups while other work goes on. Each lookup
// in a large table would wait for memory twice: for its bucket, then for its record.
//
// It takes no lock, because a locked instruction waits for the loads before it,
// and then nothing overlaps. So it reads tables while they change, and this file
// is left out under the race detector. That is safe because it reaches slices
// only through atomic pointers, reads no more than a word at a time, checks each
// index, and uses what it finds only as a hint.
type Prefetcher struct {
	lookups []Lookup
	// These count the lookups that have begun, and those whose record or hop has been asked for.
	begun, located int
	hopped         [Hops]int
}

// Add notes that t.Find will be called, and starts to load its bucket. A small table is left alone, as is nil.
func (p *Prefetcher) Add(t *Table, hash uint64) {
	p.lookups = append(p.lookups, Lookup{})
	l := &p.lookups[len(p.lookups)-1]
	l.Hash, l.Place, l.ended = hash, nowhere, t == nil
	if t == nil {
		return
	}
	if l.table = t.shown.Load(); l.table == nil {
		return
	}
	directory, pos := l.table.directory, position(hash)
	link := &directory[uint64(pos)*uint64(len(directory))>>32]
	l.segment = link.segment
	l.bucket = uint8(l.segment.ring().home(pos, link.depth))
	prefetch.Span(prefetch.Address(l.segment)+uintptr(l.bucket)*unsafe.Sizeof(bucket{}), 1)
}

// Next begins the next lookup of those added. It returns its hash, and the likely place of its record.
func (p *Prefetcher) Next() (hash uint64, likely Place) {
	p.locateUpTo(min(p.begun+recordLead, len(p.lookups)))
	l := &p.lookups[p.begun]
	p.begun++
	return l.Hash, l.Place
}

// Finish starts to load all the records, and empties the batch.
func (p *Prefetcher) Finish() {
	p.locateUpTo(len(p.lookups))
	p.Reset()
}

// Reset empties the batch.
func (p *Prefetcher) Reset() {
	clear(p.lookups)
	*p = Prefetcher{lookups: p.lookups[:0]}
}

// NextFor returns a later lookup whose turn it is to take a hop, or nil if there are no more for now.
func (p *Prefetcher) NextFor(hop Hop) *Lookup {
	const stride = recordLead / (int(Hops) + 1)
	end := min(p.begun+recordLead-(int(hop)+1)*stride, len(p.lookups))
	for i := max(p.hopped[hop], p.begun); i < end; i++ {
		p.hopped[hop] = i + 1
		if l := &p.lookups[i]; !l.ended {
			return l
		}
	}
	return nil
}

func (p *Prefetcher) locateUpTo(end int) {
	// This many bytes cover a subject's record, all of which a policy reads. In a longer one, the processor sees the pattern itself.
	const mostBytes = 512
	for ; p.located < end; p.located++ {
		l := &p.lookups[p.located]
		if l.table == nil {
			continue
		}
		if l.Place = l.segment.ring().guess(int(l.bucket), l.Hash); l.Place == nowhere {
			l.ended = true
			continue
		}
		start, size := recordSpan(l.table.slabs, ref(l.Place))
		prefetch.Span(start, min(size, mostBytes))
	}
}

// prefetchRecords starts to load the records.
func (t *Table) prefetchRecords(refs []ref) {
	for _, r := range refs {
		start, size := recordSpan(t.slabs, r)
		prefetch.Span(start, min(size, maxNarrowSize))
	}
}

// recordSpan gives a record's address and size.
func recordSpan(slabs []slab, r ref) (start uintptr, size int) {
	if r.slab() >= len(slabs) {
		return 0, 0
	}
	s := &slabs[r.slab()]
	page, offset := s.locate(r)
	if page >= len(s.pages) {
		return 0, 0
	}
	return prefetch.Address(unsafe.SliceData(s.pages[page].data)) + uintptr(offset), int(s.size)
}
