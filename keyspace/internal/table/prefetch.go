//go:build (amd64 || arm64) && !portable && !race

package table

import "unsafe"

// A Prefetcher loads the memory of a batch of lookups side by side. Each lookup
// in a large table waits for memory twice: for its bucket, then for its record.
//
// It takes no lock, because a locked instruction waits for the loads before it,
// and then nothing overlaps. So it reads tables while they change, and this file
// is left out under the race detector. That is safe because it reaches slices
// only through atomic pointers, reads no more than a word at a time, checks each
// index, and uses what it finds only as a hint to the processor.
type Prefetcher struct {
	lookups []lookup
}

type lookup struct {
	table   *Table
	segment *segment
	bucket  int
	tag     uint8
}

// Add starts to load the bucket in which t.Find will begin.
func (p *Prefetcher) Add(t *Table, hash uint64) {
	directory, pos := *t.shownDirectory.Load(), position(hash)
	l := &directory[uint64(pos)*uint64(len(directory))>>32]
	s, i := l.segment, home(pos, l.depth)
	prefetch(uintptr(unsafe.Pointer(s)) + uintptr(i)*unsafe.Sizeof(bucket{}))
	p.lookups = append(p.lookups, lookup{t, s, i, tagOf(hash)})
}

// Finish starts to load the records that Find will compare, and empties the batch.
func (p *Prefetcher) Finish() {
	const bucketsTried = 3
	pending := p.lookups
	for range bucketsTried {
		further := pending[:0]
		for _, l := range pending {
			b := &l.segment.buckets[l.bucket]
			slots := b.match(l.tag)
			if slots == 0 && b.overflow != 0 {
				l.bucket = nextBucket(l.bucket)
				prefetch(uintptr(unsafe.Pointer(&l.segment.buckets[l.bucket])))
				further = append(further, l)
			}
			for ; slots != 0; slots &= slots - 1 {
				l.table.prefetchRecord(b.refs[slots.first()])
			}
		}
		pending = further
	}
	clear(p.lookups)
	p.lookups = p.lookups[:0]
}

func (t *Table) prefetchRecord(r ref) {
	pages := t.slabs[r.class()].shownPages.Load()
	if pages == nil || r.number()/recordsPerPage >= len(*pages) {
		return
	}
	page, size := unsafe.SliceData((*pages)[r.number()/recordsPerPage].data), recordSize(r.class())
	start := uintptr(unsafe.Pointer(page)) + uintptr(r.number()%recordsPerPage*size)
	prefetchEnds(start, start+uintptr(size)-1)
}

// prefetch asks the processor to load a cache line, without waiting for it. Any address will do.
func prefetch(address uintptr)

// prefetchEnds is prefetch for two.
func prefetchEnds(first, last uintptr)
