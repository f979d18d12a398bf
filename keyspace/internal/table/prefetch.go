package table

// A lookup in a large table waits for memory twice: for its bucket, then for
// its record. Given a batch of keys, call PrefetchBucket for each and then
// PrefetchRecord for each, and the waits overlap.

// PrefetchBucket starts to load the bucket in which Find will begin.
func (t *Table) PrefetchBucket(hash uint64) {
	s, i := t.homeOf(position(hash))
	prefetch(&s.buckets[i].tags[0])
}

// PrefetchRecord starts to load the record that Find will most likely compare.
func (t *Table) PrefetchRecord(hash uint64) {
	s, i := t.homeOf(position(hash))
	b := &s.buckets[i]
	if slots := b.match(tagOf(hash)); slots != 0 {
		prefetchBytes(t.at(b.refs[slots.first()]).data)
	} else if b.overflow != 0 {
		prefetch(&s.buckets[nextBucket(i)].tags[0])
	}
}

func prefetchBytes(data []byte) {
	prefetch(&data[0])
	prefetch(&data[len(data)-1])
}
