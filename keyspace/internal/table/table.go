// Package table is the hash table of one database in one shard.
//
// Keys, limiters and short strings are packed into records in pointer-free
// pages, and found through a pointer-free index. A Table is not safe for
// concurrent use.
package table

import (
	"bytes"
	"hash/maphash"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/value"
)

const (
	segmentBytes = 4096
	// indexShare is what the index takes for a key, on average.
	indexShare = 9
)

// A Table maps keys to entries. Methods that take a hash expect the key's
// maphash under the table's seed.
type Table struct {
	directory      []link
	depth          uint8                  // the directory has 1<<depth entries
	savedMark      byte                   // 0 or saveMark: that of new records, and of saved ones
	save           func(Record)           // nil unless a save is in progress
	shownDirectory atomic.Pointer[[]link] // for the Prefetcher
	seed           maphash.Seed
	slabs          [sizeClasses]slab
	boxes          []box

	deepest  int // segments as deep as the directory; at 0 it can halve
	count    int
	expiring int
	memory   int64
	used     int64         // memory without the room to spare
	total    *atomic.Int64 // the sum of used, over many tables
	sweep    ref           // the class being swept and its pages still to do; 0 pages means all

	saveClass, saveLeft int // how far SaveSome has come

	scratch [maxRecordSize]byte
}

// New returns an empty table, which adds the bytes that it uses to total.
func New(seed maphash.Seed, total *atomic.Int64) *Table {
	t := &Table{seed: seed, total: total, deepest: 1, memory: segmentBytes}
	t.setDirectory([]link{{segment: new(segment)}}, 0)
	return t
}

// Len counts the keys, expired or not.
func (t *Table) Len() int { return t.count }

// Expiring counts the keys that have an expiry.
func (t *Table) Expiring() int { return t.expiring }

// Memory is the number of bytes that the table and its objects hold.
func (t *Table) Memory() int64 { return t.memory }

func (t *Table) use(bytes int64) {
	if bytes != 0 {
		t.used += bytes
		t.total.Add(bytes)
	}
}

// Drop takes the table out of the total. It must not be changed afterwards.
func (t *Table) Drop() { t.use(-t.used) }

// UsedBy is one key's part of the total.
func (t *Table) UsedBy(rec Record) int64 {
	used := int64(len(rec.data) + indexShare)
	if rec.has(boxed) {
		used += t.boxes[rec.boxIndex()].memory
	}
	return used
}

// Find looks a key up, expired or not.
func (t *Table) Find(hash uint64, key []byte) Record {
	s, i := t.homeOf(position(hash))
	for range bucketsPerSegment {
		b := &s.buckets[i]
		for slots := b.match(tagOf(hash)); slots != 0; slots &= slots - 1 {
			if rec := t.at(b.refs[slots.first()]); bytes.Equal(t.Key(rec), key) {
				return rec
			}
		}
		if b.overflow == 0 {
			break
		}
		i = nextBucket(i)
	}
	return Record{}
}

// A Place is where a record lay. Unlike a Record it may be kept, as a hint for FindAt.
type Place ref

// Place returns where a record that was found lies.
func (r Record) Place() Place { return Place(r.ref) }

// FindAt is a quicker Find for a key that is still at p. It takes any Place, and then may miss the key.
func (t *Table) FindAt(p Place, key []byte) Record {
	if r := ref(p); r.number() < t.slabs[r.class()].count {
		if rec := t.at(r); bytes.Equal(t.Key(rec), key) {
			return rec
		}
	}
	return Record{}
}

// Key returns rec's key, which is valid as long as rec.
func (t *Table) Key(rec Record) []byte {
	if rec.has(keyInBox) {
		return t.boxes[rec.boxIndex()].key
	}
	return rec.inlineKey()
}

func (t *Table) hashOf(rec Record) uint64 { return maphash.Bytes(t.seed, t.Key(rec)) }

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

func (t *Table) put(hash uint64, key []byte, old Record, e *Entry, adopt bool) Record {
	t.Preserve(old)
	if e.FullAt != 0 && old.Found() && old.has(isLimiter) {
		t.retime(old, e.FullAt)
		return old
	}
	if len(e.Text) > 0 && old.Found() && t.overwriteText(old, e) {
		return old
	}
	encoded := encode(t.scratch[:], key, e)
	encoded.data[0] |= t.savedMark
	if old.Found() {
		encoded.SetUsage(old.Usage())
	} else {
		encoded.SetUsage(0)
	}
	if encoded.has(boxed) && !encoded.has(isText) && !adopt {
		// Copy now: the text may lie in a record that is about to move.
		copied := *e
		copied.Text = bytes.Clone(e.Text)
		e = &copied
	}
	place := old
	switch {
	case len(old.data) == len(encoded.data):
		t.forget(old)
	case old.Found():
		t.remove(hash, old)
		fallthrough
	default:
		place = t.allocate(len(encoded.data))
		t.index(hash, place.ref)
	}
	if encoded.has(boxed) {
		t.addBox(encoded, key, e)
	}
	t.write(place, encoded)
	t.count++
	if place.has(timed) {
		t.expiring++
	}
	return place
}

// Remove deletes rec's key.
func (t *Table) Remove(rec Record) { t.remove(t.hashOf(rec), rec) }

func (t *Table) remove(hash uint64, rec Record) {
	t.Preserve(rec)
	t.unindex(hash, rec.ref)
	t.forget(rec)
	t.release(rec)
}

// forget takes a record out of the counts and frees its box.
func (t *Table) forget(rec Record) {
	t.count--
	if rec.has(timed) {
		t.expiring--
	}
	if rec.has(boxed) {
		t.removeBox(rec.boxIndex())
	}
}

// maxReusedText is far below the length of the texts that a snapshot shares.
const maxReusedText = 4 << 10

// overwriteText is the short cut for a string that takes the room of the one it replaces.
func (t *Table) overwriteText(old Record, e *Entry) bool {
	switch {
	case old.has(isLimiter) || old.has(timed) != (e.Expiry != 0):
		return false
	case old.has(isText):
		if len(old.inlineText()) != len(e.Text) {
			return false
		}
		copy(old.inlineText(), e.Text)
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
