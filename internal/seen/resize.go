package seen

import (
	"math/bits"
	"slices"

	"github.com/cellserver/cellserver/internal/util/allocation"
)

// On average, blocks hold between these. The end of a cohort takes away less than the difference.
const leastPerBlock, entriesPerBlock = 192, 256

// siblingOf returns the block that the one at index is split from, and is merged with.
func siblingOf(index int) int { return index - (1 << (bits.Len(uint(index)) - 1)) }

// split adds a block, which takes the entries of its sibling whose lowest bit is 1.
func (f *Filter) split() {
	last := len(f.blocks)
	if last == cap(f.blocks) {
		f.fitHeads()
	}
	f.blocks = append(f.blocks, block{})
	halves := [2]*block{&f.blocks[siblingOf(last)], &f.blocks[last]}
	whole := f.take(halves[0])
	if whole.data == nil {
		return
	}
	for _, half := range halves {
		f.prepare(half, whole.width, whole.stored()/2)
	}
	for bucket := range buckets {
		for e := range whole.live(bucket) {
			f.count(e.tag(), -1)
			if old := e.fingerprint(); old == noBits {
				f.push(halves[0], bucket, e)
				f.push(halves[1], bucket, e)
			} else {
				f.push(halves[old%2], bucket, newEntry(old/2, e.tag()))
			}
		}
	}
	for _, half := range halves {
		f.trim(half)
	}
}

func (f *Filter) isSparse() bool {
	return f.entries < (len(f.blocks)-1)*leastPerBlock
}

func (f *Filter) shrink(work int) {
	if !f.isSparse() {
		return
	}
	for work > 0 && f.isSparse() {
		work -= f.mergeWork()
		f.merge()
	}
	if len(f.blocks) < cap(f.blocks)/3*2 {
		f.fitHeads()
	}
}

// mergeWork goes by the average block, which a copy of the filter has the same. Two empty blocks cost next to nothing.
func (f *Filter) mergeWork() int {
	const workPerEntry = 8
	reading := min(stepWork*f.entries/len(f.blocks), stepWork)
	moving := 2 * workPerEntry * f.entries / len(f.blocks)
	return 1 + reading + moving
}

// fitHeads leaves room for a quarter more blocks, where append would double it.
func (f *Filter) fitHeads() {
	f.blocks = append(slices.Grow([]block(nil), len(f.blocks)+len(f.blocks)/4), f.blocks...)
}

// merge undoes the last split. A fingerprint gets its lowest bit back, and loses its highest if there is no room for both.
func (f *Filter) merge() {
	last := len(f.blocks) - 1
	whole := &f.blocks[siblingOf(last)]
	halves := [2]block{f.take(whole), f.take(&f.blocks[last])}
	f.blocks = f.blocks[:last]
	stored := halves[0].stored() + halves[1].stored()
	if stored == 0 {
		return
	}
	width := max(halves[0].neededWidth(f.width), halves[1].neededWidth(f.width))
	f.prepare(whole, width, stored)
	for bucket := range buckets {
		for lowest := range halves {
			for e := range halves[lowest].live(bucket) {
				f.count(e.tag(), -1)
				longer := e.fingerprint()<<1 | uint64(lowest)
				if longer>>fingerprintBits(width) > noBits {
					longer = fingerprint(longer, width)
				}
				f.push(whole, bucket, newEntry(longer, e.tag()))
			}
		}
	}
	f.trim(whole)
}

// prepare gives an empty block room for some entries.
func (f *Filter) prepare(b *block, width uint8, entries int) {
	b.width = width
	f.setData(b, allocate(buckets + entries*int(width))[:buckets])
}

// push is for filling a block bucket by bucket.
func (f *Filter) push(b *block, bucket int, e entry) { f.insert(b, bucket, len(b.data), e) }

// trim gives back a block's spare memory, but for about what it will need before the next cohort ends.
func (f *Filter) trim(b *block) {
	size := len(b.data) + len(b.data)/12
	if allocation.Size(size) < int64(cap(b.data)) {
		f.reallocate(b, size)
	}
}
