package table

import "slices"

// The index is an extendible hash: a directory of segments that split and merge
// one at a time, so no request waits for more than one segment's keys to move.

// A link repeats its segment's depth, which saves each lookup a cache miss.
type link struct {
	segment *segment
	depth   uint8
}

func (t *Table) segmentAt(pos uint32) *segment { return t.directory[uint64(pos)<<t.depth>>32].segment }

// homeOf returns the ring and the bucket at which the search for pos starts.
func (t *Table) homeOf(pos uint32) (ring, int) {
	if t.directory == nil {
		return t.small, t.small.home(pos, 0)
	}
	l := t.directory[uint64(pos)<<t.depth>>32]
	buckets := l.segment.ring()
	return buckets, buckets.home(pos, l.depth)
}

// index adds a record that is not yet counted.
func (t *Table) index(hash uint64, r ref) {
	if t.directory == nil && t.count >= len(t.small)*smallLoad {
		t.rebuild(2 * len(t.small))
	}
	for pos := position(hash); t.directory != nil && t.segmentAt(pos).isFull(); {
		t.split(pos)
	}
	t.add(hash, r)
}

func (t *Table) add(hash uint64, r ref) {
	buckets, home := t.homeOf(position(hash))
	buckets.add(home, hash, r)
	if t.directory != nil {
		t.segmentAt(position(hash)).count++
	}
}

func (t *Table) repoint(hash uint64, from, to ref) {
	buckets, home := t.homeOf(position(hash))
	i, slot := buckets.locate(home, hash, from)
	buckets[i].refs[slot] = to
}

func (t *Table) unindex(hash uint64, r ref) {
	pos := position(hash)
	buckets, home := t.homeOf(pos)
	buckets.remove(home, hash, r)
	if t.directory != nil {
		t.segmentAt(pos).count--
		for merged := true; merged && t.segmentAt(pos).count < mergeBelow; {
			merged = t.merge(pos)
		}
	}
	if t.depth == 0 && len(buckets) > 1 && t.count < len(buckets)*smallLoad/4 {
		t.rebuild((len(buckets) + 1) / 2)
	}
}

// rebuild replaces an index of one ring with one of so many buckets, or with a segment if that is no longer small.
func (t *Table) rebuild(buckets int) {
	old, _ := t.homeOf(0)
	var room [maxSmallBuckets * smallLoad]ref
	refs := old.drain(room[:0])
	before := t.ringBytes()
	if buckets > maxSmallBuckets {
		t.small, t.directory, t.deepest = nil, []link{{segment: new(segment)}}, 1
	} else {
		t.small, t.directory, t.deepest = make(ring, buckets), nil, 0
	}
	t.countFrame(t.ringBytes() - before)
	t.show()
	t.reindex(refs)
}

func (t *Table) ringBytes() int64 {
	if t.directory != nil {
		return segmentBytes
	}
	return int64(len(t.small)) * bucketBytes
}

func (t *Table) split(pos uint32) {
	old := t.segmentAt(pos)
	if old.depth == t.depth {
		t.resizeDirectory(t.depth + 1)
	}
	var room [splitAbove]ref
	refs := old.drain(room[:0])
	old.depth++
	t.install(old, pos)
	t.install(&segment{depth: old.depth}, siblingPosition(pos, old.depth))
	t.countFrame(segmentBytes)
	if old.depth == t.depth {
		t.deepest += 2
	}
	t.reindex(refs)
}

// merge joins the segment at pos with its sibling if the two are small enough.
func (t *Table) merge(pos uint32) bool {
	kept := t.segmentAt(pos)
	if kept.depth == 0 {
		return false
	}
	sibling := t.segmentAt(siblingPosition(pos, kept.depth))
	if sibling.depth != kept.depth || kept.count+sibling.count >= mergeBelow {
		return false
	}
	var room [mergeBelow]ref
	refs := sibling.drain(kept.drain(room[:0]))
	if kept.depth == t.depth {
		t.deepest -= 2
	}
	kept.depth--
	t.install(kept, pos)
	t.countFrame(-segmentBytes)
	if t.deepest == 0 {
		t.resizeDirectory(t.depth - 1)
	}
	t.reindex(refs)
	return true
}

func siblingPosition(pos uint32, depth uint8) uint32 { return pos ^ 1<<(32-depth) }

// install points every directory entry in the segment's range at it.
func (t *Table) install(s *segment, pos uint32) {
	span := 1 << (t.depth - s.depth)
	first := int(uint64(pos)<<s.depth>>32) * span
	for i := range span {
		t.directory[first+i] = link{s, s.depth}
	}
}

func (t *Table) resizeDirectory(depth uint8) {
	resized := make([]link, 1<<depth)
	t.deepest = 0
	for i := range resized {
		resized[i] = t.directory[i<<t.depth>>depth]
		if resized[i].depth == depth {
			t.deepest++
		}
	}
	t.directory, t.depth = resized, depth
	t.show()
}

const prefetchRun = 32

func (t *Table) reindex(refs []ref) {
	// The index keeps no hashes, so every key is read again: fetch a run of
	// them side by side rather than wait for each.
	for run := range slices.Chunk(refs, prefetchRun) {
		t.prefetchRecords(run)
		for _, r := range run {
			t.add(t.hashOf(t.at(r)), r)
		}
	}
}
