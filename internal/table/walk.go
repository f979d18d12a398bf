package table

import "math/rand/v2"

// Scan visits the keys of one bucket's range of positions, from pos on, and
// returns where the next range starts: 0 after the last. A key's position never
// changes, so a full pass meets every key that stays exactly once, however the
// table grows or shrinks between calls. visit must not change the table.
func (t *Table) Scan(pos uint32, visit func(Record)) (next uint32) {
	buckets, i := t.homeOf(pos)
	span, size := uint64(1)<<32, uint64(len(buckets))
	if t.directory != nil {
		span >>= t.segmentAt(pos).depth
	}
	end := uint64(pos)&^(span-1) + (uint64(i+1)*span+size-1)/size
	for range buckets {
		b := &buckets[i]
		for slot, tag := range b.tags {
			if tag == 0 {
				continue
			}
			rec := t.at(b.refs[slot])
			if at := position(t.hashOf(rec)); pos <= at && uint64(at) < end {
				visit(rec)
			}
		}
		if b.overflow == 0 {
			break
		}
		i = buckets.next(i)
	}
	return uint32(end)
}

// Nth returns one of the Len records, in no useful order.
func (t *Table) Nth(n int) Record {
	index := 0
	for ; n >= t.slabs[index].count; index++ {
		n -= t.slabs[index].count
	}
	return t.at(makeRef(index, n))
}

// AnyExpiring picks a key that has an expiry, of which there must be one.
func (t *Table) AnyExpiring() Record {
	const tries = 16
	for range tries {
		if rec := t.Nth(rand.IntN(t.count)); rec.has(timed) {
			return rec
		}
	}
	// They are rare, so pass over the pages that have none.
	for index := range t.slabs {
		s := &t.slabs[index]
		for i := range s.pages {
			for number := i * s.perPage(); s.pages[i].earliest != never && number < min((i+1)*s.perPage(), s.count); number++ {
				if rec := t.at(makeRef(index, number)); rec.has(timed) {
					return rec
				}
			}
			s.pages[i].earliest = never
		}
	}
	return Record{}
}

// All visits every record. visit must not change the table.
func (t *Table) All(visit func(Record) bool) {
	for index := range t.slabs {
		for number := range t.slabs[index].count {
			if !visit(t.at(makeRef(index, number))) {
				return
			}
		}
	}
}
