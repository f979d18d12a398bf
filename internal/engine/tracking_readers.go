package engine

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
	"slices"

	"github.com/cellserver/cellserver/internal/table"
)

// A readerTable has the ids of the clients that have read each key. A million keys
// give the garbage collector nothing to look at.
type readerTable struct {
	*table.Table
	group   table.Group
	usage   table.Usage
	ids     []int64
	encoded []byte
}

func newReaderTable() *readerTable {
	r := new(readerTable)
	r.group = table.Group{Seed: maphash.MakeSeed(), Usage: &r.usage}
	r.Table = table.New(&r.group)
	return r
}

func (r *readerTable) hash(name []byte) uint64 { return maphash.Bytes(r.group.Seed, name) }

// get returns a key's ids in order. They are valid until the next call.
func (r *readerTable) get(name []byte) ([]int64, table.Record) {
	r.ids = r.ids[:0]
	rec := r.Find(r.hash(name), name)
	if !rec.Found() {
		return r.ids, rec
	}
	text, _ := r.Contents(rec)
	for id := int64(0); len(text) > 0; {
		step, width := binary.Uvarint(text)
		id, text = id+int64(step), text[width:]
		r.ids = append(r.ids, id)
	}
	return r.ids, rec
}

// add notes a reader, and now and then forgets those that have left.
func (r *readerTable) add(name []byte, id int64, hasLeft func(id int64) bool) {
	ids, rec := r.get(name)
	at, known := slices.BinarySearch(ids, id)
	if known {
		return
	}
	ids = slices.Insert(ids, at, id)
	if n := len(ids); n&(n-1) == 0 { // at each doubling
		ids = slices.DeleteFunc(ids, hasLeft)
	}
	r.encoded = r.encoded[:0]
	var previous int64
	for _, id := range ids {
		r.encoded, previous = binary.AppendUvarint(r.encoded, uint64(id-previous)), id
	}
	r.Put(r.hash(name), name, rec, &table.Entry{Text: r.encoded})
}

// anyKey is valid until the table next changes.
func (r *readerTable) anyKey() []byte { return r.Key(r.Nth(rand.IntN(r.Len()))) }
