// Package table is the hash table of one database in one shard, and of the keys that clients track.
//
// Keys, limiters and strings of up to 4 KB are packed into records in pointer-free
// pages, and found through a pointer-free index. A Table is not safe for
// concurrent use.
package table

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/cellserver/cellserver/internal/value"
)

const (
	segmentBytes = 4096
	bucketBytes  = int64(unsafe.Sizeof(bucket{}))
	tableBytes   = int64(unsafe.Sizeof(Table{}))
	// indexShare is what the index takes for a key, on average.
	indexShare = 9
)

// A Table maps keys to entries. Methods that take a hash expect the key's
// maphash under its group's seed.
type Table struct {
	// What a lookup reads comes first, and fills one cache line.
	directory []link
	slabs     []slab
	shown     atomic.Pointer[shown] // nil while the index is small
	depth     uint8                 // the directory has 1<<depth entries
	savedMark byte                  // 0 or saveMark: that of new records, and of saved ones
	sweep     ref                   // the slab being swept and its pages still to do; 0 pages means all

	// The index is small, and no directory, until it fills half a segment.
	small ring
	boxes []box
	save  func(*Table, Record) // nil unless a save is in progress
	group *Group

	deepest  int // segments as deep as the directory; at 0 it can halve
	count    int
	expiring int
	due      int64 // no later than the first expiry
	held     held
	inSlots  *slotCounts // nil unless the group CountsSlots

	saveSlab, saveLeft int32 // how far SaveSome has come
}

// shown is what the Prefetcher may read without the table's lock.
type shown struct {
	directory []link
	slabs     []slab // each with all of its array of pages
}

// New returns an empty table.
func New(group *Group) *Table {
	t := &Table{group: group, small: make(ring, 1), due: never}
	if group.CountsSlots {
		t.inSlots = new(slotCounts)
	}
	t.countFrame(tableBytes + bucketBytes)
	return t
}

// show must follow a change to the directory's length, or to a slab's array of pages.
func (t *Table) show() {
	if t.directory == nil {
		t.shown.Store(nil)
		return
	}
	s := &shown{directory: t.directory, slabs: slices.Clone(t.slabs)}
	for i := range s.slabs {
		s.slabs[i].pages = s.slabs[i].pages[:cap(s.slabs[i].pages)]
	}
	t.shown.Store(s)
}

// Len counts the keys, expired or not.
func (t *Table) Len() int { return t.count }

// Expiring counts the keys that have an expiry.
func (t *Table) Expiring() int { return t.expiring }

// Find looks a key up, expired or not.
func (t *Table) Find(hash uint64, key []byte) Record {
	buckets, i := t.homeOf(position(hash))
	for range buckets {
		b := &buckets[i]
		for slots := b.match(tagOf(hash)); slots != 0; slots &= slots - 1 {
			if rec := t.at(b.refs[slots.first()]); bytes.Equal(t.Key(rec), key) {
				return rec
			}
		}
		if b.overflow == 0 {
			break
		}
		i = buckets.next(i)
	}
	return Record{}
}

// A Place is where a record lay. Unlike a Record it may be kept, as a hint for FindAt.
type Place ref

// nowhere is no record's place.
const nowhere = ^Place(0)

// Place returns where a record that was found lies.
func (r Record) Place() Place { return Place(r.ref) }

// FindAt is a quicker Find for a key that is still at p. It takes any Place, and then may miss the key.
func (t *Table) FindAt(p Place, key []byte) Record {
	if t.hasRecordAt(p) {
		if rec := t.at(ref(p)); bytes.Equal(t.Key(rec), key) {
			return rec
		}
	}
	return Record{}
}

func (t *Table) hasRecordAt(p Place) bool {
	return ref(p).slab() < len(t.slabs) && ref(p).number() < t.slabs[ref(p).slab()].count
}

// Key returns rec's key, which is valid as long as rec.
func (t *Table) Key(rec Record) []byte {
	if rec.has(keyInBox) {
		return t.boxes[rec.boxIndex()].key
	}
	return rec.inlineKey()
}

func (t *Table) hashOf(rec Record) uint64 { return maphash.Bytes(t.group.Seed, t.Key(rec)) }

// Contents returns a string's text, which is valid as long as rec and may be
// changed in place, or an object. A limiter has neither.
func (t *Table) Contents(rec Record) ([]byte, value.Object) {
	switch {
	case rec.has(isText):
		return rec.inlineText(), nil
	case rec.has(boxed):
		b := &t.boxes[rec.boxIndex()]
		return b.text, b.object
	}
	return nil, nil
}

// Put stores e under key in place of old, which is what Find gave for the key.
// It copies the key and the text, either of which may be the table's own.
func (t *Table) Put(hash uint64, key []byte, old Record, e *Entry) Record {
	return t.put(hash, key, old, e, false)
}

// Adopt is Put for a text that nobody else will use: a long one is not copied.
func (t *Table) Adopt(hash uint64, key []byte, old Record, e *Entry) Record {
	return t.put(hash, key, old, e, true)
}

// SetFullAt is the short cut of Put for a limiter that stays one.
func (t *Table) SetFullAt(limiter Record, fullAt int64) {
	t.Preserve(limiter)
	t.retime(limiter, fullAt)
}

func (t *Table) put(hash uint64, key []byte, old Record, e *Entry, adopt bool) Record {
	if e.FullAt != 0 && old.Found() && old.has(isLimiter) {
		t.SetFullAt(old, e.FullAt)
		return old
	}
	t.Preserve(old)
	if len(e.Text) > 0 && old.Found() && t.overwriteText(old, e) {
		return old
	}
	if e.Object != nil && old.Found() && t.retimeObject(old, e) {
		return old
	}
	room := t.group.room[:]
	if !adopt && len(key)+len(e.Text) >= maxInlineKey {
		room = t.group.roomForWide()
	}
	encoded := encode(room, key, e)
	encoded.data[0] |= t.savedMark
	if old.Found() {
		encoded.SetUsage(old.Usage())
	} else {
		encoded.SetUsage(0)
	}
	text := e.Text
	if encoded.has(boxed) && !encoded.has(isText) && !adopt {
		text = bytes.Clone(text) // now, since it may lie in a record that is about to move
	}
	place := t.replace(hash, old, len(encoded.data))
	if encoded.has(boxed) {
		t.addBox(encoded, key, text, e.Object)
	}
	t.write(place, encoded)
	t.countKey(place, 1)
	return place
}

// replace drops old, if it was found, and returns an indexed place for its key's next record.
func (t *Table) replace(hash uint64, old Record, size int) Record {
	if len(old.data) == size {
		t.forget(old)
		return old
	}
	if old.Found() {
		t.remove(hash, old)
	}
	place := t.allocate(size)
	t.index(hash, place.ref)
	return place
}

func (t *Table) countKey(rec Record, by int) {
	t.count += by
	t.group.Keys += by
	if rec.has(timed) {
		t.expiring += by
		t.group.Expiring += by
	}
	if t.inSlots != nil {
		t.countInSlot(rec, by)
	}
}

// Remove deletes rec's key.
func (t *Table) Remove(rec Record) {
	t.remove(t.hashOf(rec), rec)
	if t.count == 0 {
		t.group.Due = 0 // for its owner to drop it
	}
}

func (t *Table) remove(hash uint64, rec Record) {
	t.Preserve(rec)
	t.unindex(hash, rec.ref)
	t.forget(rec)
	t.release(rec)
}

// forget takes a record out of the counts and frees its box.
func (t *Table) forget(rec Record) {
	t.countKey(rec, -1)
	if rec.has(boxed) {
		t.removeBox(rec.boxIndex())
	}
}

// retimeObject is the short cut for an object that only gets another expiry.
func (t *Table) retimeObject(old Record, e *Entry) bool {
	if _, object := t.Contents(old); object != e.Object || !old.has(timed) || e.Expiry == 0 {
		return false
	}
	t.retime(old, e.Expiry)
	t.Remeasure(old)
	return true
}

// maxReusedText is far below the length of the texts that a snapshot shares. A trial copies those up to this length.
const maxReusedText = MaxInlineText

// overwriteText is the short cut for a string that takes the room of the one it replaces.
func (t *Table) overwriteText(old Record, e *Entry) bool {
	switch {
	case old.has(isLimiter) || old.has(timed) != (e.Expiry != 0):
		return false
	case old.has(isText):
		text := old.inlineText()
		if len(text) != len(e.Text) {
			return false
		}
		copy(text, e.Text)
	default:
		b := &t.boxes[old.boxIndex()]
		if room := cap(b.text); room > maxReusedText || len(e.Text) > room || len(e.Text) < room/2 {
			return false
		}
		b.text = append(b.text[:0], e.Text...)
	}
	if e.Expiry != 0 {
		t.retime(old, e.Expiry)
	}
	return true
}
