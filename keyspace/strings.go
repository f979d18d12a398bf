package keyspace

import (
	"bytes"
	"math"

	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/table"
)

// The methods in this file change a string in place.

// EditString is EditParts for a change to any part of the string.
func (tx *Tx) EditString(key Key, length int) []byte {
	return tx.EditParts(key, length, [2]int{0, math.MaxInt})
}

// EditParts returns the bytes of a string for changing in place, valid until the Tx
// is next used. Each part that may change is given by its start and its end. The string is
// first created, or padded with zeros, to be at least length bytes long. The caller emits the effect.
func (tx *Tx) EditParts(key Key, length int, parts ...[2]int) []byte {
	tx.owe(debt{db: tx.DB, key: key})
	tx.ensureTable(key.shard())
	t, rec := tx.find(key)
	var v Value
	if rec.Found() {
		v = tx.value(t, rec)
	}
	t.Preserve(rec)
	if !v.Exists || len(v.Text) < length || rec.FullAt() != 0 {
		if v.Exists && !rec.TextInBox() {
			v.Text = bytes.Clone(v.Text)
		}
		before := tx.usedIn(t)
		rec = t.Adopt(key.hash, key.name, rec, &table.Entry{Text: tx.padded(v.Text, length), Expiry: v.Expiry})
		tx.added += tx.usedIn(t) - before
	}
	if !v.Exists {
		tx.Notify(event.New, "new", key)
	}
	tx.noteWrite(rec, !v.Exists)
	tx.noteChange(tx.shard(key.shard()), key.name)
	text, _ := t.Contents(rec)
	tx.ks.spoilCopy(text)
	for _, part := range parts {
		tx.ks.preserveText(text, part[0], part[1])
		if tx.trial != nil && rec.TextInBox() {
			tx.trial.values.KeepBytes(text[min(part[0], len(text)):min(part[1], len(text))])
		}
	}
	return text
}

// padded lengthens a text with zeros. For a long one it relies on new memory being zero, and so touches none of that.
func (tx *Tx) padded(text []byte, length int) []byte {
	if length < LongText || length <= cap(text) {
		return append(text, make([]byte, max(length-len(text), 0))...)
	}
	return tx.copyLong(text, length)
}

// ownedText copies a text that may lie in a record or in Tx.digits. A longer
// one has an allocation of its own, which can change hands.
func ownedText(text []byte) []byte {
	if len(text) <= table.MaxInlineText {
		return bytes.Clone(text)
	}
	return text
}
