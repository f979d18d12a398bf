package table

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"

	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/util/allocation"
)

// Verify reads the whole table, and reports where its parts disagree.
func (t *Table) Verify() error {
	return errors.Join(t.verifyRecords(), t.verifyIndex(), t.verifyMemory(), t.verifySlots())
}

// Verify checks that the tables are all that the usage counts.
func (u *Usage) Verify(tables iter.Seq[*Table]) error {
	var sum held
	for t := range tables {
		sum = held{sum.records + t.held.records, sum.frame + t.held.frame, sum.boxes + t.held.boxes}
	}
	if total := (held{u.records.Load(), u.frame.Load(), u.boxes.Load()}); total != sum {
		return fmt.Errorf("the tables hold %+v, and the total says %+v", sum, total)
	}
	return nil
}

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
			if max(t.pageOf(rec.ref).earliest, t.due) > rec.Expiry() {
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

func (t *Table) verifySlots() error {
	if t.inSlots == nil {
		return nil
	}
	var found slotCounts
	for rec := range t.All {
		found[slot.Of(t.Key(rec))/SlotStride]++
	}
	if found != *t.inSlots {
		return errors.New("the keys of a slot are miscounted")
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
	indexed, deepest := t.small.takenSlots(), 0
	for s, links := range t.segments {
		for _, l := range links {
			if l != (link{s, s.depth}) {
				return fmt.Errorf("a segment of depth %d does not fill its range of the directory", s.depth)
			}
		}
		if taken := ring(s.buckets[:]).takenSlots(); taken != s.count {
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

func (r ring) takenSlots() (taken int) {
	for i := range r {
		taken += slotsPerBucket - bits.OnesCount32(uint32(r[i].match(0)))
	}
	return taken
}

func (t *Table) verifyMemory() error {
	found := held{frame: tableBytes + int64(len(t.small))*bucketBytes}
	for i := range t.boxes {
		b := &t.boxes[i]
		if b.size() != b.memory {
			return fmt.Errorf("%q takes %d bytes, and is counted as %d", t.Key(t.at(b.owner)), b.size(), b.memory)
		}
		found.boxes += b.memory
	}
	for _, s := range t.slabs {
		found.records += int64(s.count * (int(s.size) + indexShare))
		found.frame += slabBytes
		for _, p := range s.pages {
			found.frame += allocation.Size(len(p.data))
		}
	}
	for range t.segments {
		found.frame += segmentBytes
	}
	if found != t.held {
		return fmt.Errorf("%+v are counted as %+v", found, t.held)
	}
	return nil
}
