package keyspace

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/cellserver/cellserver/internal/table"
	"github.com/cellserver/cellserver/internal/util/reuse"
	"github.com/cellserver/cellserver/internal/value"
)

// A trial is what it takes to undo a transaction. Its lists are undone from their ends, so a key may be in them twice.
type trial struct {
	start   txState
	keys    []savedKey
	uses    []savedUse
	values  value.Journal // for what changes inside a box
	notices []notice
	room    []byte // holds the names and records of all these
}

// A txState is the part of a Tx that an undo puts back.
type txState struct {
	db                          int
	hits, misses, writes, added int64
	arrivals, effectBytes       int
	effects                     Effects
}

type savedKey struct {
	db               int
	key              Key
	record           table.Backup
	changes, expired int64 // of its shard
}

// A savedUse is a key's usage before a read.
type savedUse struct {
	db          int
	key         Key
	usage       uint32
	earlierKeys int // how many had been saved by then
}

// maxKeptTrial bounds the memory that a Tx keeps for its next trial.
const maxKeptTrial = 64 << 10

// BeginTrial makes the rest of a transaction one that [Tx.EndTrial] can undo. Until then, watches,
// the observer and the hub of events are told nothing. A trial cannot flush, swap or wait for keys.
func (tx *Tx) BeginTrial() {
	tx.Restate()
	if tx.spareTrial == nil {
		tx.spareTrial = new(trial)
	}
	tx.trial = tx.spareTrial
	s := &tx.trial.start
	s.db, s.hits, s.misses, s.writes, s.added = tx.DB, tx.Hits, tx.Misses, tx.Writes, tx.added
	s.arrivals, s.effectBytes, s.effects = len(tx.arrivals), len(tx.effects.Buf), tx.effects.Effects
}

// Save must precede a trial's changes to a key of the database in use, and is cheap to repeat.
// It reports whether they can be undone. If not, the trial may only be ended.
func (tx *Tx) Save(key Key) bool {
	return tx.trial.size() <= value.MaxJournalSize && tx.save(key)
}

// save can always bring back a key that is deleted or replaced. It reports whether the same goes for an edit.
func (tx *Tx) save(key Key) (editable bool) {
	const recent = 8 // looking further back would cost more than saving again
	tr := tx.trial
	if tr.hasSaved(tx.DB, key, recent) {
		return true
	}
	s := tx.shard(key.shard())
	tr.keys = append(tr.keys, savedKey{})
	saved := &tr.keys[len(tr.keys)-1]
	saved.db, saved.key, saved.changes, saved.expired = tx.DB, Key{tr.copied(key.name), key.hash}, s.changes, s.expired
	t := tx.table(key.shard())
	if t == nil {
		return true
	}
	rec := tx.locate(t, key)
	if !rec.Found() {
		return true
	}
	tr.room = t.Back(rec, &saved.record, tr.room)
	text, object := t.Contents(rec)
	if object != nil {
		return tx.hasExpired(rec) || value.CanFollow(object)
	}
	// The table may write a new text over a short one. A longer one changes only in EditParts.
	if rec.TextInBox() && len(text) <= table.MaxInlineText {
		tr.values.KeepBytes(text)
	}
	return true
}

// follow must precede an edit of a key's object, and come after a snapshot has had it.
func (tr *trial) follow(t *table.Table, rec table.Record) {
	_, object := t.Contents(rec)
	tr.values.Follow(object) // one that it cannot follow has been refused by Save, or is the trial's own
}

// saveUnasked is for a key that is about to go, and that the trial's user cannot know of.
func (tx *Tx) saveUnasked(key Key) {
	if tx.trial != nil {
		tx.save(key)
	}
}

// hasSaved looks among so many of the latest keys.
func (tr *trial) hasSaved(db int, key Key, latest int) bool {
	for i := len(tr.keys) - 1; i >= max(len(tr.keys)-latest, 0); i-- {
		if saved := &tr.keys[i]; saved.key.hash == key.hash && saved.db == db && bytes.Equal(saved.key.name, key.name) {
			return true
		}
	}
	return false
}

func (tr *trial) saveUse(db int, key Key, usage uint32) {
	tr.uses = append(tr.uses, savedUse{db, Key{tr.copied(key.name), key.hash}, usage, len(tr.keys)})
}

func (tr *trial) copied(text []byte) []byte {
	start := len(tr.room)
	tr.room = append(tr.room, text...)
	return slices.Clip(tr.room[start:])
}

func (tr *trial) size() int {
	lists := len(tr.keys)*int(unsafe.Sizeof(savedKey{})) + len(tr.uses)*int(unsafe.Sizeof(savedUse{})) + len(tr.notices)*int(unsafe.Sizeof(notice{}))
	return lists + len(tr.room) + tr.values.Size()
}

// EndTrial keeps a trial's changes and tells of them in their order, or else puts everything back as it
// was at BeginTrial. The transaction goes on, with the shards that it has. Outside a trial, it does nothing.
func (tx *Tx) EndTrial(keep bool) {
	tr := tx.trial
	if tr == nil {
		return
	}
	tx.trial = nil
	if tr.size() > maxKeptTrial {
		tx.spareTrial = nil
	}
	if keep {
		tr.values.Forget()
		tx.giveNotices(tr.notices)
	} else {
		tr.values.Undo() // first, since the tables measure what they get back
		tx.restoreKeys(tr)
		tx.restoreState(&tr.start)
	}
	reuse.Empty(&tr.keys)
	reuse.Empty(&tr.notices)
	tr.uses, tr.room = tr.uses[:0], tr.room[:0]
}

func (tx *Tx) restoreKeys(tr *trial) {
	keys := tr.keys
	for _, use := range slices.Backward(tr.uses) {
		tx.restoreRecords(keys[use.earlierKeys:])
		keys = keys[:use.earlierKeys]
		t := tx.tableSlot(use.db, use.key.shard()).Load()
		if rec := t.Find(use.key.hash, use.key.name); rec.Found() {
			rec.SetUsage(use.usage)
		}
	}
	tx.restoreRecords(keys)
}

func (tx *Tx) restoreRecords(keys []savedKey) {
	for _, saved := range slices.Backward(keys) {
		s := tx.shard(saved.key.shard())
		s.changes, s.expired = saved.changes, saved.expired
		if t := tx.tableSlot(saved.db, saved.key.shard()).Load(); t != nil {
			t.Restore(saved.key.hash, saved.key.name, &saved.record)
		}
	}
}

func (tx *Tx) restoreState(s *txState) {
	tx.DB, tx.Hits, tx.Misses, tx.Writes, tx.added = s.db, s.hits, s.misses, s.writes, s.added
	tx.arrivals, tx.debts = tx.arrivals[:s.arrivals], tx.debts[:0]
	tx.effects.Effects, tx.effects.Buf = s.effects, tx.effects.Buf[:s.effectBytes]
	tx.effects.trim()
}

// forbidTrial is for a change that nothing could undo.
func (tx *Tx) forbidTrial() {
	if tx.trial != nil {
		panic("keyspace: a trial changes a whole database")
	}
}
