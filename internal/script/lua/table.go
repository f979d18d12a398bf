package lua

import (
	"iter"
	"unsafe"
)

// A Table is an array for the keys from 1 up, and a chained hash table for the rest. Each key goes where
// Lua 5.1 puts it, since scripts see that in the order of pairs and in the length of a table with holes.
type Table struct {
	array []Value
	nodes []node // none, or a power of two
	meta  *Table
	// free is the index above which every node has a key.
	free int32
	header
}

// A node keeps its key when its value becomes nil, so that an iteration can go on from there.
type node struct {
	key, value Value
	next       int32 // the index after that of the next in the chain, or 0
}

// Value returns the table as one.
func (t *Table) Value() Value { return Value{unsafe.Pointer(t), uint64(TableType)} }

// IsList reports cheaply that a table has no keys but small integers. It may be false of such a table too.
func (t *Table) IsList() bool { return len(t.nodes) == 0 }

// Get is Lua's rawget.
func (t *Table) Get(key Value) Value {
	if slot := t.find(key); slot != nil {
		return *slot
	}
	return Nil
}

// Item is Get for an integer.
func (t *Table) Item(i int) Value {
	if uint(i-1) < uint(len(t.array)) {
		return t.array[i-1]
	}
	return t.Get(Int(i))
}

// find returns where the key's value is, which may be nil, or else nil.
func (t *Table) find(key Value) *Value {
	if slot := t.arraySlot(key); slot != nil {
		return slot
	}
	switch {
	case len(t.nodes) == 0:
		return nil
	case key.IsNumber():
		return t.findNumber(key)
	case key.IsString():
		return t.findString(key.hashed())
	}
	if i := t.indexOf(key); i >= 0 {
		return &t.nodes[i].value
	}
	return nil
}

func (t *Table) arraySlot(key Value) *Value {
	f := key.Float()
	if i := int(f); key.IsNumber() && uint(i-1) < uint(len(t.array)) && float64(i) == f {
		return &t.array[i-1]
	}
	return nil
}

// findString is find for a string that is hashed.
func (t *Table) findString(key Value) *Value {
	for i := key.hash() & (len(t.nodes) - 1); uint(i) < uint(len(t.nodes)); {
		n := &t.nodes[i]
		if n.key.bits == key.bits && (n.key.pointer == key.pointer || !n.key.IsNumber() && n.key.text() == key.text()) {
			return &n.value
		}
		i = int(n.next) - 1
	}
	return nil
}

// findNumber is find for a number that is not in the array.
func (t *Table) findNumber(key Value) *Value {
	for i := t.homeOfNumber(key); uint(i) < uint(len(t.nodes)); {
		n := &t.nodes[i]
		if n.key.IsNumber() && n.key.Float() == key.Float() {
			return &n.value
		}
		i = int(n.next) - 1
	}
	return nil
}

// indexOf returns the key's node, or -1.
func (t *Table) indexOf(key Value) int {
	if len(t.nodes) == 0 || key.IsNil() {
		return -1
	}
	i := t.home(key)
	for i >= 0 && !Equal(t.nodes[i].key, key) {
		i = int(t.nodes[i].next) - 1
	}
	return i
}

// home is the node at which a key's chain starts.
func (t *Table) home(key Value) int {
	last := len(t.nodes) - 1
	switch key.Type() {
	case StringType:
		return key.hashed().hash() & last
	case NumberType:
		return t.homeOfNumber(key)
	case BooleanType:
		if key.IsTrue() {
			return 1 & last
		}
		return 0
	case UserdataType:
		return 0
	}
	return int(uint32(key.Address()) % uint32(last|1))
}

func (t *Table) homeOfNumber(key Value) int {
	if key.Float() == 0 {
		return 0
	}
	return int((uint32(key.bits) + uint32(key.bits>>32)) % (uint32(len(t.nodes)-1) | 1))
}

// Len is Lua's #: a key whose value is not nil, while that of the next is.
func (t *Table) Len() int {
	low, high := 0, len(t.array)
	if high == 0 || !t.array[high-1].IsNil() {
		return t.lenBeyondArray()
	}
	for high-low > 1 {
		if middle := int(uint(low+high) / 2); t.array[middle-1].IsNil() {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

func (t *Table) lenBeyondArray() int {
	const farthest = 1 << 30
	low, high := len(t.array), len(t.array)+1
	if len(t.nodes) == 0 {
		return low
	}
	for !t.Item(high).IsNil() {
		if high >= farthest {
			return t.firstBorder() // the keys were chosen to lead the search astray
		}
		low, high = high, 2*high
	}
	for high-low > 1 {
		if middle := low + (high-low)/2; t.Item(middle).IsNil() {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

func (t *Table) firstBorder() (n int) {
	for !t.Item(n + 1).IsNil() {
		n++
	}
	return n
}

// All visits the entries in the order of Lua's next.
func (t *Table) All() iter.Seq2[Value, Value] {
	return func(yield func(key, value Value) bool) {
		for position := t.firstFrom(0); position >= 0; position = t.firstFrom(position + 1) {
			if !yield(t.entryAt(position)) {
				return
			}
		}
	}
}

// firstFrom returns the position of the next entry, or -1. Positions count the array and then the nodes.
func (t *Table) firstFrom(position int) int {
	for ; position < len(t.array); position++ {
		if !t.array[position].IsNil() {
			return position
		}
	}
	nodes := t.nodes[min(position-len(t.array), len(t.nodes)):]
	for i := range nodes {
		if !nodes[i].value.IsNil() {
			return position + i
		}
	}
	return -1
}

func (t *Table) entryAt(position int) (key, value Value) {
	if position < len(t.array) {
		return Int(position + 1), t.array[position]
	}
	n := &t.nodes[position-len(t.array)]
	return n.key, n.value
}

// Next is Lua's next. At the end it returns two nils.
func (L *State) Next(t *Table, previous Value) (key, value Value) {
	var position int
	switch {
	case previous.IsNil():
	case t.arraySlot(previous) != nil:
		position = int(previous.Float())
	default:
		i := t.indexOf(previous)
		if i < 0 {
			L.raiseHere("invalid key to 'next'")
		}
		position = len(t.array) + i + 1
	}
	position = t.firstFrom(position)
	if position < 0 {
		return Nil, Nil
	}
	return t.entryAt(position)
}
