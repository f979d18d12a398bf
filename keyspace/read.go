package keyspace

import (
	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
)

// A Value is what a key holds. The zero Value stands for a missing key.
type Value struct {
	// Text is a string's bytes. It must not be changed, and is valid only until
	// the Tx is next used, though it may be an argument of that use.
	Text []byte
	// Object is nil for a string. Call [Tx.Edit] before changing it.
	Object value.Object
	// Expiry is in milliseconds since 1970, or NoExpiry.
	Expiry int64
	Exists bool
}

// Type is the reply of TYPE.
func (v Value) Type() string {
	switch {
	case !v.Exists:
		return "none"
	case v.Object != nil:
		return v.Object.Type()
	}
	return "string"
}

// Get returns a key's value. A limiter appears as a string.
func (tx *Tx) Get(key Key) Value {
	t, rec := tx.find(key)
	if !rec.Found() {
		return Value{}
	}
	tx.noteRead(key, rec)
	tx.prefetcher.Continue()
	// Not through tx.value: a Value is too large for registers, and each copy is slow.
	text, object := contents(t, rec, &tx.digits)
	return Value{Text: text, Object: object, Expiry: rec.Expiry(), Exists: true}
}

// Limiter returns the state of a key that is stored as a packed limiter. If ok
// is false the key may still hold a state as an ordinary string.
func (tx *Tx) Limiter(key Key) (fullAt int64, ok bool) {
	_, rec := tx.find(key)
	if !rec.Found() {
		return 0, true
	}
	tx.noteRead(key, rec)
	fullAt = rec.FullAt()
	return fullAt, fullAt != 0
}

func (tx *Tx) value(t *table.Table, rec table.Record) Value {
	text, object := contents(t, rec, &tx.digits)
	return Value{Text: text, Object: object, Expiry: rec.Expiry(), Exists: true}
}

// contents spells a limiter's state out in digits.
func contents(t *table.Table, rec table.Record, digits *[20]byte) ([]byte, value.Object) {
	if fullAt := rec.FullAt(); fullAt != 0 {
		return number.AppendInt(digits[:0], fullAt), nil
	}
	return t.Contents(rec)
}

// find looks a key up, and removes it if it has expired, unless that is for a primary to do, or for after a pause.
func (tx *Tx) find(key Key) (*table.Table, table.Record) {
	t := tx.table(key.shard())
	if t == nil {
		tx.Misses++
		return nil, table.Record{}
	}
	rec := tx.locate(t, key)
	if rec.Found() && tx.hasExpired(rec) {
		if !tx.keepsKeys() {
			tx.saveUnasked(key)
			tx.noteExpired(tx.shard(key.shard()), key.name)
			t.Remove(rec)
		}
		tx.Misses++
		return t, table.Record{}
	}
	if rec.Found() {
		tx.Hits++
	} else {
		tx.Misses++
	}
	return t, rec
}

// locate returns a key's record, expired or not, and remembers where it lies.
func (tx *Tx) locate(t *table.Table, key Key) table.Record {
	if key.hash == tx.found.Hash {
		if rec := t.FindAt(tx.found.Place, key.name); rec.Found() {
			return rec
		}
	}
	rec := t.Find(key.hash, key.name)
	if rec.Found() {
		tx.found = table.Hint{Hash: key.hash, Place: rec.Place()}
	}
	return rec
}

func (tx *Tx) hasExpired(rec table.Record) bool {
	expiry := rec.Expiry()
	return expiry != NoExpiry && expiry < tx.horizon
}
