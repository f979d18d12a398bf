package table

// A table is saved as it was at one moment, while it goes on changing. Every
// record carries a mark. BeginSave changes which mark counts as saved; each record
// is then handed over once: by SaveSome, or just before its first change.

// BeginSave starts a save. The previous one must have run to its end.
func (t *Table) BeginSave(save func(Record)) {
	t.save, t.savedMark = save, t.savedMark^saveMark
	t.saveClass, t.saveLeft = 0, t.slabs[0].count
}

// Preserve hands rec to the save in progress, if that still lacks it. Call it
// before changing a text or an object in place.
func (t *Table) Preserve(rec Record) {
	if t.save != nil && rec.Found() && rec.data[0]&saveMark != t.savedMark {
		rec.data[0] ^= saveMark
		t.save(rec)
	}
}

// SaveSome goes on with the save for as long as more says so, and reports
// whether it has reached the end.
func (t *Table) SaveSome(more func() bool) (done bool) {
	// Downwards, because a removal only ever moves a record down.
	for more() {
		t.saveLeft = min(t.saveLeft, t.slabs[t.saveClass].count)
		if t.saveLeft > 0 {
			t.saveLeft--
			t.Preserve(t.at(makeRef(t.saveClass, t.saveLeft)))
			continue
		}
		t.saveClass++
		if t.saveClass == sizeClasses {
			t.save = nil
			return true
		}
		t.saveLeft = t.slabs[t.saveClass].count
	}
	return false
}
