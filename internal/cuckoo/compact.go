package cuckoo

// An extent says how far back a compaction goes.
type extent bool

const (
	whileEmptied extent = false // to the first sub-filter that keeps a fingerprint
	throughout   extent = true
)

// Compact moves fingerprints to older sub-filters, drops the newest ones while
// they are empty, and forgets the count of deletes. It reports whether anything changed.
func (f *Filter) Compact() (changed bool) { return f.compact(throughout) }

func (f *Filter) compact(far extent) (changed bool) {
	changed, f.deletes = f.deletes != 0, 0
	c := newCompaction(f.subFilters)
	for n := len(f.subFilters) - 1; n > 0; n-- {
		s := &f.subFilters[n]
		before := s.occupied
		c.drain(n)
		changed = changed || s.occupied != before
		switch {
		case s.occupied == 0 && s == f.newest():
			f.dropNewest()
			changed = true
		case far == whileEmptied:
			return changed
		}
	}
	return changed
}

type compaction struct {
	subFilters []subFilter
	// fullBelow has for each bucket a number of sub-filters, from the oldest, in which it is full.
	// Without it, a chain would take time in the square of its length. It is nil for a short chain, and for one whose sub-filters grow.
	fullBelow []uint16
}

func newCompaction(subFilters []subFilter) compaction {
	const shortChain = 4
	c := compaction{subFilters: subFilters}
	if len(subFilters) > shortChain && subFilters[0].mask == subFilters[1].mask {
		c.fullBelow = make([]uint16, subFilters[0].mask+1)
	}
	return c
}

// drain moves what it can out of sub-filter n, in the order of its slots.
func (c compaction) drain(n int) {
	s, oldest := &c.subFilters[n], c.subFilters[:min(n, prefetchedSubFilters)]
	var places [prefetchedMarks]int
	var marks [prefetchedMarks]mark
	at := -1
	for left := s.occupied; left > 0; left -= len(marks) {
		batch := marks[:min(left, len(marks))]
		for i := range batch {
			at = nextOccupied(s.slots, at+1)
			places[i], batch[i] = at, mark{uint64(at / s.bucketSize), s.slots[at]}
		}
		prefetchBuckets(oldest, batch)
		for i, m := range batch {
			if c.placeBefore(n, m) {
				s.vacate(places[i])
			}
		}
	}
}

// nextOccupied needs there to be an occupied slot at from or later.
func nextOccupied(slots []byte, from int) int {
	type block = [128]byte
	for slots[from] == free {
		startsBlock := from%len(block{}) == 0 && len(slots)-from >= len(block{})
		if startsBlock && *(*block)(slots[from:]) == (block{}) {
			from += len(block{})
		} else {
			from++
		}
	}
	return from
}

// placeBefore stores the mark in the oldest sub-filter with room, of those before n.
func (c compaction) placeBefore(n int, m mark) bool {
	first := 0
	if c.fullBelow != nil {
		first = min(c.firstWithRoom(m.hash, n), c.firstWithRoom(m.otherHash(), n))
	}
	for i := first; i < n; i++ {
		if c.subFilters[i].place(m) {
			return true
		}
	}
	return false
}

// firstWithRoom goes on where it last stopped, since the sub-filters before n only fill up.
func (c compaction) firstWithRoom(hash uint64, n int) int {
	full := &c.fullBelow[hash&c.subFilters[0].mask]
	for int(*full) < n && c.subFilters[*full].findInBucket(hash, free) < 0 {
		*full++
	}
	return int(*full)
}
