package value

import (
	"hash/maphash"
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/cellserver/cellserver/internal/util/allocation"
)

// A dict is the hash table of large collections. Make one with newDict.
//
// Its entries lie without gaps, the last filling any hole, which makes scanning
// and a fair random choice simple. It has as many buckets as entries (linear
// hashing): each insertion splits one bucket and each deletion merges one, so
// no call stops to rehash.
type dict[V any] struct {
	seed     maphash.Seed
	pages    [][]dictSlot[V] // all but the last are full
	count    uint32
	keyBytes int64
	view     *dictView[V]    // nil, or maybe open
	journal  *dictJournal[V] // nil unless one follows the dict
}

const dictPageSlots = 128

// A link is a slot's index plus one, or zero at the end of a chain.
type link = uint32

// A dictEntry from ensure may have its value changed in place. A pointer to one is
// valid until the next insertion or deletion.
type dictEntry[V any] struct {
	value V
	key   string
	hash  uint32
	next  link
}

// Slot i holds entry i and, unrelated to it, the start of bucket i's chain.
type dictSlot[V any] struct {
	dictEntry[V]
	bucket link
}

func newDict[V any]() *dict[V] { return &dict[V]{seed: maphash.MakeSeed()} }

func (d *dict[V]) len() int { return int(d.count) }

// memory includes the keys, but nothing that a value points to.
func (d *dict[V]) memory() int64 {
	pages := uintptr(cap(d.pages)) * unsafe.Sizeof(d.pages)
	slots := int64(max(len(d.pages)-1, 0))*d.sizeOfPage(dictPageSlots) + d.sizeOfPage(d.lastSlots())
	return int64(unsafe.Sizeof(*d)+pages) + slots + d.keyBytes
}

// lastSlots is the capacity of the last page.
func (d *dict[V]) lastSlots() int {
	if len(d.pages) == 0 {
		return 0
	}
	return cap(d.pages[len(d.pages)-1])
}

func (*dict[V]) sizeOfPage(slots int) int64 {
	const header = 8 // of a large object with pointers
	size := slots * int(unsafe.Sizeof(dictSlot[V]{}))
	if size > 512 {
		size += header
	}
	return allocation.Size(size)
}

// clone copies the values by assignment.
func (d *dict[V]) clone() *dict[V] {
	copied := *d
	copied.view, copied.journal = nil, nil
	copied.pages = slices.Clone(d.pages)
	for i, page := range d.pages {
		copied.pages[i] = withCapacity(page, cap(page))
	}
	return &copied
}

// find returns key's entry, or nil.
func (d *dict[V]) find(key []byte) *dictEntry[V] {
	e, _ := d.findHashed(key, d.hash(key))
	return e
}

func (d *dict[V]) get(key []byte) (value V, found bool) {
	if e := d.find(key); e != nil {
		return e.value, true
	}
	return value, false
}

// ensure returns key's entry, adding one with the zero value if there is none.
func (d *dict[V]) ensure(key []byte) (e *dictEntry[V], added bool) {
	hash := d.hash(key)
	e, at := d.findHashed(key, hash)
	if e != nil {
		d.preserve(at)
		d.note(e, at)
		return e, false
	}
	d.grow()
	e = &d.slot(d.count - 1).dictEntry
	e.key, e.hash = string(key), hash
	d.keyBytes += allocation.Size(len(key))
	d.chain(d.count)
	d.note(e, 0)
	return e, true
}

func (d *dict[V]) set(key []byte, value V) (added bool) {
	e, added := d.ensure(key)
	e.value = value
	return added
}

// delete returns the value that key had.
func (d *dict[V]) delete(key []byte) (value V, found bool) {
	e := d.find(key)
	if e == nil {
		return value, false
	}
	value = e.value
	d.keyBytes -= allocation.Size(len(key))
	toHole := d.linkTo(e)
	hole := *toHole
	d.preserve(hole)
	d.preserve(d.count)
	d.note(e, hole)
	*toHole = e.next
	if hole != d.count {
		last := d.entry(d.count)
		*d.linkTo(last) = hole
		*e = *last
	}
	d.shrink()
	return value, true
}

// random picks an entry of a dict that is not empty, each as likely as any other.
func (d *dict[V]) random() (key string, value V) {
	e := d.slot(rand.Uint32N(d.count))
	return e.key, e.value
}

// all yields the entries, during which the dict must not change.
func (d *dict[V]) all() iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		for i := range d.count {
			if e := d.slot(i); !yield(e.key, e.value) {
				return
			}
		}
	}
}

// scan visits up to count entries, from cursor 0 until it returns 0. It goes
// from the last entry to the first, and entries only ever move that way, so it
// misses none that stays throughout.
func (d *dict[V]) scan(cursor uint64, count int64, visit func(key string, value V)) (next uint64) {
	if cursor == 0 || cursor > uint64(d.count) {
		cursor = uint64(d.count)
	}
	for ; cursor > 0 && count > 0; cursor, count = cursor-1, count-1 {
		e := d.entry(link(cursor))
		visit(e.key, e.value)
	}
	return cursor
}

func (d *dict[V]) hash(key []byte) uint32 { return uint32(maphash.Bytes(d.seed, key)) }

func (d *dict[V]) slot(i uint32) *dictSlot[V] { return &d.pages[i/dictPageSlots][i%dictPageSlots] }

func (d *dict[V]) entry(l link) *dictEntry[V] { return &d.slot(l - 1).dictEntry }

// bucket uses one bit less of the hash where the bucket has yet to be split.
func (d *dict[V]) bucket(hash uint32) *link {
	i := hash & (1<<bits.Len32(d.count) - 1)
	if i >= d.count {
		i = parentBucket(i)
	}
	return &d.slot(i).bucket
}

// parentBucket is the bucket that i, which is not 0, is split from.
func parentBucket(i uint32) uint32 { return i &^ (1 << (bits.Len32(i) - 1)) }

func (d *dict[V]) findHashed(key []byte, hash uint32) (*dictEntry[V], link) {
	if d.count == 0 {
		return nil, 0
	}
	for l := *d.bucket(hash); l != 0; {
		e := d.entry(l)
		if e.hash == hash && e.key == string(key) {
			return e, l
		}
		l = e.next
	}
	return nil, 0
}

func (d *dict[V]) linkTo(e *dictEntry[V]) *link {
	l := d.bucket(e.hash)
	for d.entry(*l) != e {
		l = &d.entry(*l).next
	}
	return l
}

// chain puts an entry at the start of its bucket.
func (d *dict[V]) chain(l link) {
	e := d.entry(l)
	bucket := d.bucket(e.hash)
	e.next, *bucket = *bucket, l
}

// rechain empties a bucket, and puts its entries where they now belong.
func (d *dict[V]) rechain(bucket *link) {
	l := *bucket
	for *bucket = 0; l != 0; {
		next := d.entry(l).next
		d.chain(l)
		l = next
	}
}

// grow adds a slot, whose entry is blank and in no chain.
func (d *dict[V]) grow() {
	if d.count%dictPageSlots == 0 {
		d.pages = append(d.pages, nil)
	}
	page := &d.pages[len(d.pages)-1]
	if len(*page) == cap(*page) {
		*page = withCapacity(*page, max(1, 2*cap(*page)))
	}
	*page = append(*page, dictSlot[V]{})
	d.count++
	if d.count > 1 {
		d.rechain(&d.slot(parentBucket(d.count - 1)).bucket)
	}
}

// shrink drops the last slot, whose entry is in no chain.
func (d *dict[V]) shrink() {
	d.count--
	last := d.slot(d.count)
	d.rechain(&last.bucket)
	*last = dictSlot[V]{}
	page := &d.pages[len(d.pages)-1]
	*page = (*page)[:len(*page)-1]
	if len(*page) <= cap(*page)/4 {
		*page = withCapacity(*page, 2*len(*page))
	}
	if len(*page) == 0 {
		d.pages = trimmed(d.pages[:len(d.pages)-1])
	}
}

func withCapacity[E any](s []E, capacity int) []E { return append(make([]E, 0, capacity), s...) }

// trimmed gives back the memory of a slice that is mostly unused.
func trimmed[E any](s []E) []E {
	if len(s) < cap(s)/3 {
		return withCapacity(s, len(s))
	}
	return s
}

// bytesOf returns a string's own bytes, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
