package table

import "math"

// A table is saved as it was at one moment, while it goes on changing. Every
// record carries a mark. BeginSave changes which mark counts as saved; each record
// is then handed over once: by SaveSome, or just before its first change.

// BeginSave starts a save. The previous one must have run to its end.
func (t *Table) BeginSave(save func(*Table, Record)) {
	t.save, t.savedMark = save, t.savedMark^saveMark
	t.saveSlab, t.saveLeft = 0, math.MaxInt32
}

// Preserve hands rec to the save in progress, if that still lacks it. Call it
// before changing a text or an object in place.
func (t *Table) Preserve(rec Record) {
	if t.save != nil && rec.Found() && rec.data[0]&saveMark != t.savedMark {
		rec.data[0] ^= saveMark
		t.save(t, rec)
	}
}

// SaveSome goes on with the save for as long as more says so, and reports
// whether it has reached the end.
func (t *Table) SaveSome(more func() bool) (done bool) {
	// Downwards, because a removal only ever moves a record down.
	for int(t.saveSlab) < len(t.slabs) {
		if !more() {
			return false
		}
		t.saveLeft = min(t.saveLeft, int32(t.slabs[t.saveSlab].count))
		if t.saveLeft == 0 {
			t.saveSlab, t.saveLeft = t.saveSlab+1, math.MaxInt32
			continue
		}
		t.saveLeft--
		t.Preserve(t.at(makeRef(int(t.saveSlab), int(t.saveLeft))))
	}
	t.save = nil
	return true
}
