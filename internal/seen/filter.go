// Package seen is the value behind CL.SEEN: a set of fingerprints that sizes itself and forgets.
//
// An entry is the fingerprint of an item and the tag of a cohort, which says until when it counts. Entries lie in
// blocks that are just as large as they need to be, and linear hashing adds or removes one block at a time.
//
// Answers and the stored form follow from the calls alone. They do not depend on how much of what is forgotten has been
// cleared away, nor on the room that blocks have to spare, so a copy that is given the same calls stays the same.
package seen

import (
	"math"
	"slices"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/allocation"
)

// lastMoment leaves room to add any window.
const lastMoment = math.MaxInt64 - 2*int64(maxWindow)

// A Filter remembers items for a time. Moments are in nanoseconds since 1970. It is not for concurrent use.
type Filter struct {
	seed  uint32
	width uint8 // of a new entry, in bytes
	terms Terms // of the latest call that recorded
	// clock is the latest moment of any change. An earlier one counts as this, so nothing is forgotten early.
	clock    int64
	cohorts  []cohort // by tag
	deadline int64    // the latest of theirs
	blocks   []block
	entries  int // of all cohorts

	blockBytes     int64
	untidy, cursor int32 // how many blocks hold forgotten entries, and where the sweep for them goes on
}

// New returns an empty filter.
func New(seed uint32, terms Terms) *Filter {
	return &Filter{seed: seed, width: widthFor(terms.ErrorRate), terms: terms, blocks: make([]block, 1)}
}

// Seed is what the filter hashes with.
func (f *Filter) Seed() uint32 { return f.seed }

// Terms are those of the latest call that recorded.
func (f *Filter) Terms() Terms { return f.terms }

// Memory is the bytes that the filter takes of the heap.
func (f *Filter) Memory() int64 {
	return allocation.Size(int(unsafe.Sizeof(*f))) +
		allocation.Size(cap(f.cohorts)*int(unsafe.Sizeof(cohort{}))) +
		allocation.Size(cap(f.blocks)*int(unsafe.Sizeof(block{}))) +
		f.blockBytes
}

// MemoryWith is a generous estimate of [Filter.Memory] after so many new items.
func (f *Filter) MemoryWith(items int, terms Terms) int64 {
	const newBlock = 1 << 10
	width := int64(widthFor(terms.ErrorRate))
	moreHeads := int64(len(f.blocks)/4) * int64(unsafe.Sizeof(block{}))
	return max(f.Memory(), int64(f.entries)*width) + int64(items)*width*3/2 + moreHeads + newBlock
}

// Clone returns a copy. The two share each block until one of them changes it, so this counts as a change.
func (f *Filter) Clone() *Filter {
	for i := range f.blocks {
		f.blocks[i].shared = true
	}
	copied := *f
	copied.cohorts = append(make([]cohort, 0, cap(f.cohorts)), f.cohorts...)
	copied.blocks = append(make([]block, 0, cap(f.blocks)), f.blocks...)
	return &copied
}

// moment is the filter's time when the caller's is now.
func (f *Filter) moment(now int64) int64 { return min(max(now, f.clock), lastMoment) }

// insert puts an entry at the end of a bucket, which is at the given offset.
func (f *Filter) insert(b *block, bucket, end int, e entry) {
	if b.data[bucket] == maxBucketEntries {
		end = f.saturate(b, bucket)
	}
	if size := len(b.data) + int(b.width); size > cap(b.data) {
		f.reallocate(b, size)
	}
	b.insert(bucket, end, e)
	f.count(e.tag(), 1)
}

// saturate makes room in a full bucket, and returns its new end. Each cohort keeps one entry there, which matches everything.
// Only someone who knows the seed can fill a bucket.
func (f *Filter) saturate(b *block, bucket int) (end int) {
	start, end := b.bounds(bucket)
	var present tagSet
	for at := start; at < end; at += int(b.width) {
		t := b.entryAt(at).tag()
		present = present.with(t)
		f.count(t, -1)
	}
	b.data = slices.Delete(b.data, start, end)
	b.data[bucket], end = 0, start
	for t := range tag(maxCohorts) {
		if present.has(t) {
			f.insert(b, bucket, end, newEntry(noBits, t))
			end += int(b.width)
		}
	}
	return end
}

// reallocate gives a block memory of its own, with room for size bytes.
func (f *Filter) reallocate(b *block, size int) {
	f.setData(b, append(allocate(size), b.data...))
}

func (f *Filter) setData(b *block, data []byte) {
	f.blockBytes += int64(cap(data) - cap(b.data))
	b.data, b.shared = data, false
}

func allocate(size int) []byte { return make([]byte, 0, allocation.Size(size)) }
