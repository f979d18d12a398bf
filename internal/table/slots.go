package table

import "github.com/cellserver/cellserver/internal/slot"

// SlotStride is the distance between the slots whose keys may be in one table, if it counts them.
const SlotStride = 64

type slotCounts [slot.Count / SlotStride]int32

// countInSlot hashes the key again, which costs less than keeping its slot in every record.
func (t *Table) countInSlot(rec Record, by int) {
	t.inSlots[slot.Of(t.Key(rec))/SlotStride] += int32(by)
}

// LenOfSlot counts the keys of one of the table's slots, expired or not. Its group must have CountsSlots.
func (t *Table) LenOfSlot(slot int) int { return int(t.inSlots[slot/SlotStride]) }
