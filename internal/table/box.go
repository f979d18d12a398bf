package table

import (
	"bytes"
	"slices"

	"github.com/cellserver/cellserver/internal/value"
)

// A box holds the parts of an entry that do not fit in its record. Boxes are
// the only thing in a table that the garbage collector has to look into.
type box struct {
	key    []byte
	text   []byte
	object value.Object
	memory int64 // as last counted
	owner  ref
}

// boxBytes includes a box's share of the room to spare in Table.boxes.
const boxBytes = 96

// addBox gives the freshly encoded rec its box. The box keeps text itself.
func (t *Table) addBox(rec Record, key, text []byte, object value.Object) {
	b := box{object: object}
	if rec.has(keyInBox) {
		b.key = bytes.Clone(key)
	}
	if !rec.has(isText) {
		b.text = text
	}
	t.appendBox(rec, b)
}

func (t *Table) appendBox(rec Record, b box) {
	t.measure(&b)
	rec.setBoxIndex(uint32(len(t.boxes)))
	t.boxes = append(t.boxes, b)
}

func (t *Table) removeBox(i uint32) {
	t.countBoxes(-t.boxes[i].memory)
	last := len(t.boxes) - 1
	if int(i) != last {
		t.boxes[i] = t.boxes[last]
		t.at(t.boxes[i].owner).setBoxIndex(i)
	}
	t.boxes[last] = box{}
	t.boxes = t.boxes[:last]
	if cap(t.boxes) > 8 && len(t.boxes) < cap(t.boxes)/5*2 {
		t.boxes = slices.Clone(t.boxes)
	}
}

func (b *box) size() int64 {
	memory := int64(boxBytes + cap(b.key) + cap(b.text))
	if b.object != nil {
		memory += b.object.Memory()
	}
	return memory
}

func (t *Table) measure(b *box) {
	memory := b.size()
	t.countBoxes(memory - b.memory)
	b.memory = memory
}

// Remeasure accounts for a change made inside rec's object.
func (t *Table) Remeasure(rec Record) {
	if rec.has(boxed) {
		t.measure(&t.boxes[rec.boxIndex()])
	}
}
