package keyspace

import (
	"github.com/cellserver/cellserver/internal/event"
	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/util/invariants"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/internal/value"
)

// NoExpiry is the expiry of a key that has none.
const NoExpiry = 0

// The methods in this file change keys. Those that set a key's whole state emit
// their own effect. The others say that the caller emits one, with [Tx.Emit].
// If it does not, the whole key is passed on: see [Tx.Restate].

// SetString makes key a string, whatever it was. The text is copied. An expiry
// that has passed deletes the key.
func (tx *Tx) SetString(key Key, text []byte, expiry int64) {
	// A key in its last millisecond still exists, and INCR must not delete it.
	if expiry != NoExpiry && expiry < tx.horizon {
		tx.Delete(key)
		return
	}
	if tx.ks.emitting {
		tx.effects.setString(tx.DB, key.name, text, expiry)
	}
	e := table.Entry{Text: text, Expiry: expiry}
	pack(&e)
	tx.put(key, &e)
}

// pack turns a string that is a limiter's state, with the matching expiry, into
// a limiter. Clients cannot tell, and a limiter that was loaded stays small.
func pack(e *table.Entry) {
	const stateDigits = 19
	if len(e.Text) != stateDigits || e.Expiry == NoExpiry {
		return
	}
	if fullAt, ok := number.ParseInt(e.Text); ok && fullAt > 0 && table.LimiterExpiry(fullAt) == e.Expiry {
		e.FullAt, e.Text = fullAt, nil
	}
}

// SetLimiter stores a limiter's state, which is in the future: to clients, a
// string of that number, which expires at that time.
func (tx *Tx) SetLimiter(key Key, fullAt int64) {
	if tx.ks.emitting {
		tx.effects.setNumber(tx.DB, key.name, fullAt, table.LimiterExpiry(fullAt))
	}
	t, rec := tx.findForOverwrite(key)
	if rec.Found() && rec.FullAt() != 0 {
		t.SetFullAt(rec, fullAt)
		tx.noteWrite(rec, false)
		return
	}
	tx.putOver(t, rec, key, &table.Entry{FullAt: fullAt})
}

// Delete removes a key and reports whether it existed.
func (tx *Tx) Delete(key Key) bool {
	t, rec := tx.find(key)
	if !rec.Found() {
		return false
	}
	tx.emitKey("DEL", key.name)
	tx.noteChange(tx.shard(key.shard()), key.name)
	t.Remove(rec)
	return true
}

// Expire sets the expiry of a key that exists. A time that has passed deletes it.
func (tx *Tx) Expire(key Key, expiry int64) {
	if tx.HasPassed(expiry) {
		tx.Delete(key)
		return
	}
	tx.setExpiry(key, expiry)
	tx.emitKey("PEXPIREAT", key.name, expiry)
}

// Persist removes the expiry of a key that exists.
func (tx *Tx) Persist(key Key) {
	tx.setExpiry(key, NoExpiry)
	tx.emitKey("PERSIST", key.name)
}

func (tx *Tx) setExpiry(key Key, expiry int64) {
	v := tx.Get(key)
	v.Expiry = expiry
	tx.adopt(key, v)
}

// HasPassed reports whether giving a key this expiry deletes it. In a load or a
// replay it does not, since a later command may lift the expiry.
func (tx *Tx) HasPassed(expiry int64) bool {
	return expiry <= tx.NowMillis() && (tx.horizon != 0 || expiry <= 0)
}

// SetObject makes key an object, whatever it was. The caller emits the effect.
func (tx *Tx) SetObject(key Key, object value.Object, expiry int64) {
	tx.owe(debt{db: tx.DB, key: key})
	tx.put(key, &table.Entry{Object: object, Expiry: expiry})
	tx.noteArrival(key, object)
}

// Edit runs change, which may alter the object that key holds but must not use
// the Tx, and reports whether it did. The caller emits the effect.
func (tx *Tx) Edit(key Key, change func() (changed bool)) bool {
	t, rec := tx.find(key)
	t.Preserve(rec)
	if tx.trial != nil {
		tx.trial.follow(t, rec)
	}
	earlierDebts := len(tx.debts)
	tx.owe(debt{db: tx.DB, key: key}) // first, in case change panics
	if invariants.Enabled {
		_, object := t.Contents(rec)
		change = verifiedChange(object, change)
	}
	changed := change()
	if !changed {
		tx.debts = tx.debts[:earlierDebts]
		return false
	}
	before := tx.usedIn(t)
	t.Remeasure(rec)
	tx.added += tx.usedIn(t) - before
	tx.noteWrite(rec, false)
	tx.noteChange(tx.shard(key.shard()), key.name)
	return true
}

// Move takes the value and expiry from a key that exists, and gives them to
// another key in database db. The caller emits the effect.
func (tx *Tx) Move(from, to Key, db int) {
	tx.owe(debt{db: tx.DB, key: from})
	t, rec := tx.find(from)
	v := tx.value(t, rec)
	v.Text = ownedText(v.Text)
	tx.noteChange(tx.shard(from.shard()), from.name)
	tx.added -= t.UsedBy(rec)
	t.Remove(rec)
	tx.adoptIn(db, to, v)
}

// Copy is Move that leaves the source as it is. The caller emits the effect.
func (tx *Tx) Copy(from, to Key, db int) {
	v := tx.Get(from)
	v.Text = tx.clone(v.Text)
	if v.Object != nil {
		v.Object = v.Object.Clone()
	}
	tx.adoptIn(db, to, v)
}

func (tx *Tx) adoptIn(db int, key Key, v Value) {
	tx.owe(debt{db: db, key: key})
	current := tx.DB
	tx.DB = db
	tx.saveUnasked(key)
	tx.adopt(key, v)
	tx.noteArrival(key, v.Object)
	tx.DB = current
}

// adopt stores a value that no other key holds.
func (tx *Tx) adopt(key Key, v Value) {
	e := table.Entry{Text: v.Text, Object: v.Object, Expiry: v.Expiry}
	pack(&e)
	if len(e.Text) <= table.MaxInlineText {
		tx.put(key, &e)
		return
	}
	t, rec := tx.findForOverwrite(key)
	before := tx.usedIn(t)
	tx.noteWrite(t.Adopt(key.hash, key.name, rec, &e), !rec.Found())
	tx.added += tx.usedIn(t) - before
}

func (tx *Tx) put(key Key, e *table.Entry) {
	t, rec := tx.findForOverwrite(key)
	tx.putOver(t, rec, key, e)
}

func (tx *Tx) putOver(t *table.Table, rec table.Record, key Key, e *table.Entry) {
	before := tx.usedIn(t)
	tx.noteWrite(t.Put(key.hash, key.name, rec, e), !rec.Found())
	tx.added += tx.usedIn(t) - before
}

// findForOverwrite notes a change to key. It leaves an expired record in place
// for the caller to replace, so no other record moves meanwhile.
func (tx *Tx) findForOverwrite(key Key) (*table.Table, table.Record) {
	tx.noteChange(tx.shard(key.shard()), key.name)
	t := tx.ensureTable(key.shard())
	rec := tx.locate(t, key)
	if tx.Announces(event.New | event.Expired) {
		tx.announceOverwrite(key, rec)
	}
	return t, rec
}

func (tx *Tx) ensureTable(index uint8) *table.Table {
	slot := tx.tableSlot(tx.DB, index)
	if slot.Load() == nil {
		slot.Store(table.New(&tx.shard(index).tables))
	}
	return slot.Load()
}

// Flush empties the database in use. It needs AllShards. The caller emits the effect.
func (tx *Tx) Flush() {
	tx.forbidTrial()
	tx.owe(debt{db: tx.DB, wholeDB: true})
	tx.Writes++
	for i := range uint8(shardCount) {
		s := tx.shard(i)
		if t := tx.table(i); t != nil {
			tx.breakWatchesIn(s, t)
			s.changes += int64(t.Len())
			tx.tableSlot(tx.DB, i).Store(nil)
			t.Drop()
		}
	}
}

// noteChange does the bookkeeping that every change to a key needs.
func (tx *Tx) noteChange(s *shard, name []byte) {
	tx.Writes++
	tx.noteChangeBy(tx.Origin, s, name)
}

func (tx *Tx) noteChangeBy(origin any, s *shard, name []byte) {
	s.changes++
	if invariants.Enabled {
		tx.verifySaved(name)
	}
	if len(s.watches) > 0 || tx.ks.observer.Load() != nil {
		tx.tellOfChange(origin, s, tx.DB, name)
	}
}
