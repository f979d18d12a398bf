package table

import (
	"hash/maphash"
	"sync/atomic"
)

// A Usage adds up the memory of many tables. Any goroutine may read it.
type Usage struct {
	records atomic.Int64 // with their share of the index
	frame   atomic.Int64 // what holds them: tables, pages and indexes, with their room to spare
	boxes   atomic.Int64
}

// Bytes is what the keys take. It falls with each key that goes, as eviction needs, and so
// leaves out the frame's room to spare, unless there is more than a little of that.
func (u *Usage) Bytes() int64 {
	const overlooked = 2 << 20
	frame := u.frame.Load()
	return u.boxes.Load() + max(u.records.Load(), frame-frame/16-overlooked)
}

// A Group is what the tables under one lock share, so that a table with few keys is small.
type Group struct {
	Seed  maphash.Seed
	Usage *Usage
	// Keys and Expiring are the sums of the tables' counts.
	Keys, Expiring int
	// Due falls to any time at which a table comes to need a [Table.Sweep]. The tables never raise it.
	Due int64
	// CountsSlots has each table count its keys by slot.
	CountsSlots bool

	room     [maxNarrowSize]byte  // for encoding a record; on the stack, it would double every connection's
	wideRoom *[maxRecordSize]byte // made when first needed
	digits   [20]byte
}

// roomForWide is where a wide record is encoded.
func (g *Group) roomForWide() []byte {
	if g.wideRoom == nil {
		g.wideRoom = new([maxRecordSize]byte)
	}
	return g.wideRoom[:]
}

// Digits is room for whoever holds the table's lock to spell out a limiter's state.
func (t *Table) Digits() *[20]byte { return &t.group.digits }

// held is a table's part of its group's Usage.
type held struct{ records, frame, boxes int64 }

func (t *Table) countRecords(bytes int64) {
	t.held.records += bytes
	t.group.Usage.records.Add(bytes)
}

func (t *Table) countFrame(bytes int64) {
	t.held.frame += bytes
	t.group.Usage.frame.Add(bytes)
}

func (t *Table) countBoxes(bytes int64) {
	if bytes != 0 {
		t.held.boxes += bytes
		t.group.Usage.boxes.Add(bytes)
	}
}

// Used is the sum of UsedBy over the table's keys.
func (t *Table) Used() int64 { return t.held.records + t.held.boxes }

// UsedBy is what one key takes.
func (t *Table) UsedBy(rec Record) int64 {
	used := int64(len(rec.data) + indexShare)
	if rec.has(boxed) {
		used += t.boxes[rec.boxIndex()].memory
	}
	return used
}

// Drop takes the table out of its group. It must not be changed afterwards.
func (t *Table) Drop() {
	t.countRecords(-t.held.records)
	t.countFrame(-t.held.frame)
	t.countBoxes(-t.held.boxes)
	t.group.Keys -= t.count
	t.group.Expiring -= t.expiring
}
