package table

// A Backup is a key's record as it once was. It shares a boxed text or an object
// with the table, so undoing a change inside those is up to its user. The zero
// value stands for a missing key.
type Backup struct {
	data []byte
	box  box
}

// Back fills an empty b from a record that was found. It takes the memory from the end of room, and returns the longer room.
func (t *Table) Back(rec Record, b *Backup, room []byte) []byte {
	start := len(room)
	room = append(room, rec.data...)
	b.data = room[start:]
	if rec.has(boxed) {
		b.box = t.boxes[rec.boxIndex()]
	}
	return room
}

// Restore makes a key what it was, down to its usage and the memory that it takes.
// A save that has begun since the backup would miss the key.
func (t *Table) Restore(hash uint64, key []byte, b *Backup) {
	old := t.Find(hash, key)
	if b.data == nil {
		if old.Found() {
			t.Remove(old)
		}
		return
	}
	t.Preserve(old)
	rec := Record{data: b.data}
	rec.data[0] = rec.data[0]&^saveMark | t.savedMark
	place := t.replace(hash, old, len(rec.data))
	if rec.has(boxed) {
		t.appendBox(rec, box{key: b.box.key, text: b.box.text, object: b.box.object})
	}
	t.write(place, rec)
	t.countKey(place, 1)
}
