package table

import (
	"errors"
	"fmt"
	"math/bits"
)

// Verify reads the whole table, and reports where its parts disagree.
func (t *Table) Verify() error {
	return errors.Join(t.verifyRecords(), t.verifyIndex(), t.verifyMemory())
}

// Used is the table's part of the total.
func (t *Table) Used() int64 { return t.used }

func (t *Table) verifyRecords() error {
	var count, expiring, boxes int
	for rec := range t.All {
		count++
		if rec.has(boxed) {
			boxes++
			if owner := t.boxes[rec.boxIndex()].owner; owner != rec.ref {
				return fmt.Errorf("the box of record %#x belongs to %#x", rec.ref, owner)
			}
		}
		if rec.has(timed) {
			expiring++
			if t.pageOf(rec.ref).earliest > rec.Expiry() {
				return fmt.Errorf("the sweep would pass over %q", t.Key(rec))
			}
		}
		if found := t.Find(t.hashOf(rec), t.Key(rec)); !found.Found() || found.ref != rec.ref {
			return fmt.Errorf("the index does not lead to %q", t.Key(rec))
		}
	}
	if count != t.count || expiring != t.expiring || boxes != len(t.boxes) {
		return fmt.Errorf("%d records, %d expiring and %d boxed are counted as %d, %d and %d",
			count, expiring, boxes, t.count, t.expiring, len(t.boxes))
	}
	return nil
}

// segments visits each segment once, with the directory's entries that should point to it.
func (t *Table) segments(visit func(*segment, []link) bool) {
	for rest := t.directory; len(rest) > 0; {
		s := rest[0].segment
		span := 1 << (t.depth - s.depth)
		if !visit(s, rest[:span]) {
			return
		}
		rest = rest[span:]
	}
}

func (t *Table) verifyIndex() error {
	var indexed, deepest int
	for s, links := range t.segments {
		for _, l := range links {
			if l != (link{s, s.depth}) {
				return fmt.Errorf("a segment of depth %d does not fill its range of the directory", s.depth)
			}
		}
		if taken := s.takenSlots(); taken != s.count {
			return fmt.Errorf("a segment of %d keys counts %d", taken, s.count)
		}
		indexed += s.count
		if s.depth == t.depth {
			deepest++
		}
	}
	if indexed != t.count || deepest != t.deepest {
		return fmt.Errorf("%d indexed keys and %d deepest segments are counted as %d and %d", indexed, deepest, t.count, t.deepest)
	}
	return nil
}

func (s *segment) takenSlots() (taken int) {
	for i := range s.buckets {
		taken += slotsPerBucket - bits.OnesCount32(uint32(s.buckets[i].match(0)))
	}
	return taken
}

func (t *Table) verifyMemory() error {
	var used, memory int64
	for i := range t.boxes {
		b := &t.boxes[i]
		if b.size() != b.memory {
			return fmt.Errorf("%q takes %d bytes, and is counted as %d", t.Key(t.at(b.owner)), b.size(), b.memory)
		}
		used += b.memory
		memory += b.memory
	}
	for class := range t.slabs {
		used += int64(t.slabs[class].count * (recordSize(class) + indexShare))
		for _, p := range t.slabs[class].pages {
			memory += int64(len(p.data))
		}
	}
	for range t.segments {
		memory += segmentBytes
	}
	if used != t.used || memory != t.memory {
		return fmt.Errorf("%d bytes used and %d held are counted as %d and %d", used, memory, t.used, t.memory)
	}
	return nil
}
