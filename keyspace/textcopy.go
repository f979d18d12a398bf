package keyspace

import (
	"bytes"
	"slices"
)

// A textCopy is a long string that was copied in small steps, ahead of the transaction that needs the copy.
// It is good for as long as Keyspace.copying points to it. If not, its memory still is, and that saves
// the system's work for each new page, which is most of a copy's time.
type textCopy struct{ source, room []byte }

func isSameText(a, b []byte) bool { return len(a) == len(b) && &a[0] == &b[0] }

// PrepareCopy does the slow part of copying a key's string of LongText or more, for the next transaction. text is
// what the key held. grownTo is more than its length if the copy is for the string to grow. Call it between transactions.
func (tx *Tx) PrepareCopy(key Key, text []byte, grownTo int) {
	const pageSize, pageCost = 4096, 128
	c, work := &textCopy{text, roomForCopy(len(text), grownTo)}, pacer{tx: tx}
	tx.ks.copying.Store(c)
	for start := 0; start < len(text); start += LongText {
		end := min(start+LongText, len(text))
		for page := start; page < end; page += pageSize {
			c.room[page] = 0
		}
		tx.copyPiece(key, c, start, end)
		work.did(LongText / pageSize * pageCost)
	}
	tx.Release()
	tx.prepared = c
}

func (tx *Tx) copyPiece(key Key, c *textCopy, start, end int) {
	var held []byte
	entered := tx.Enter(false)
	if entered {
		tx.Begin(key.Shard())
		defer tx.Commit()
		if t, rec := tx.find(key); rec.Found() {
			held, _ = t.Contents(rec)
		}
	}
	if isSameText(held, c.source) {
		copy(c.room[start:end], held[start:end])
	} else {
		tx.ks.copying.CompareAndSwap(c, nil)
	}
}

// spoilCopy must precede a change to a text's bytes.
func (ks *Keyspace) spoilCopy(text []byte) {
	if c := ks.copying.Load(); c != nil && len(text) > 0 && &text[0] == &c.source[0] {
		ks.copying.CompareAndSwap(c, nil)
	}
}

// dropPrepared reports whether the prepared copy was still good.
func (tx *Tx) dropPrepared() (wasGood bool) {
	c := tx.prepared
	tx.prepared = nil
	return c != nil && tx.ks.copying.CompareAndSwap(c, nil)
}

// roomForCopy returns grownTo zeros. A string that grows gets room to grow further.
func roomForCopy(length, grownTo int) []byte {
	if grownTo == length {
		return make([]byte, length)
	}
	return make([]byte, grownTo, max(grownTo, length+length/8))
}

// copyLong returns a copy of text, padded with zeros.
func (tx *Tx) copyLong(text []byte, grownTo int) []byte {
	c := tx.prepared
	wasGood := tx.dropPrepared()
	switch {
	case c == nil || len(c.room) != grownTo || len(c.source) > len(text):
		return copyText(roomForCopy(len(text), grownTo), text)
	case wasGood && isSameText(text, c.source):
		return c.room
	}
	return copyText(c.room, text)
}

// copyText goes a piece at a time, because the runtime cannot interrupt a copy, and a collection makes everyone wait for it.
func copyText(into, text []byte) []byte {
	rest := into
	for piece := range slices.Chunk(text, LongText) {
		rest = rest[copy(rest, piece):]
	}
	return into
}

func (tx *Tx) clone(text []byte) []byte {
	if len(text) < LongText {
		return bytes.Clone(text)
	}
	return tx.copyLong(text, len(text))
}
