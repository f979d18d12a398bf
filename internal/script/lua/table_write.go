package lua

import (
	"math"
	"math/bits"
)

// maxTableBits bounds each part of a table, as in Lua 5.1.
const maxTableBits = 26

// NewTable makes room for the keys from 1 to items, and for as many other keys as fields.
// Push it before putting much into it: only what a script can reach counts against its memory.
func (L *State) NewTable(items, fields int) *Table {
	t := L.newTable()
	if items > 0 {
		t.array = L.newValues(items)
	}
	if fields > 0 {
		t.nodes = L.newNodes(L.nodesFor(fields))
		t.free = int32(len(t.nodes))
	}
	return t
}

func (L *State) nodesFor(fields int) int {
	if fields > 1<<maxTableBits {
		L.raiseHere("table overflow")
	}
	return 1 << bits.Len(uint(fields-1))
}

// Seal makes a table read-only for good.
func (t *Table) Seal() { t.guard = sealed }

// Replace changes the value of a key that a table has, even if it is sealed. The key is from [Name].
func (t *Table) Replace(key, value Value) { *t.findString(key) = value }

// SetMetatable takes nil for none.
func (L *State) SetMetatable(t, meta *Table) {
	L.beforeWrite(&t.header)
	t.meta = meta
}

// Set is Lua's rawset.
func (L *State) Set(t *Table, key, value Value) {
	L.beforeWrite(&t.header)
	*L.slotFor(t, key) = value
}

// SetItem is Set for an integer.
func (L *State) SetItem(t *Table, i int, value Value) {
	if uint(i-1) < uint(len(t.array)) && t.guard == unguarded {
		t.array[i-1] = value
		return
	}
	L.Set(t, Int(i), value)
}

// Items returns the values of the keys from 1 to n for the caller to change, until it next uses the
// state. They are nil unless all lie side by side.
func (L *State) Items(t *Table, n int) []Value {
	if n > len(t.array) || t.guard != unguarded {
		return nil
	}
	return t.array[:n]
}

// slotFor finds a key, or adds it.
func (L *State) slotFor(t *Table, key Value) *Value {
	if key.IsString() {
		key = key.hashed()
	}
	if slot := t.find(key); slot != nil {
		return slot
	}
	switch {
	case key.IsNil():
		L.raiseHere("table index is nil")
	case key.IsNumber() && math.IsNaN(key.Float()):
		L.raiseHere("table index is NaN")
	}
	slot := t.add(key)
	if slot == nil {
		L.rehash(t, key)
		slot = t.add(key)
	}
	return slot
}

// add gives a new key its place, and returns nil if there is none. A key has
// the first claim to its home, and one that is only lodged there moves out.
func (t *Table) add(key Value) *Value {
	if slot := t.arraySlot(key); slot != nil {
		return slot
	}
	if len(t.nodes) == 0 {
		return nil
	}
	home := t.home(key)
	n := &t.nodes[home]
	if n.value.IsNil() {
		n.key = key
		return &n.value
	}
	free := t.takeFreeNode()
	if free < 0 {
		return nil
	}
	link := t.home(n.key)
	if link == home {
		t.nodes[free] = node{key: key, next: n.next}
		n.next = int32(free + 1)
		return &t.nodes[free].value
	}
	for int(t.nodes[link].next)-1 != home {
		link = int(t.nodes[link].next) - 1
	}
	t.nodes[link].next = int32(free + 1)
	t.nodes[free] = *n
	*n = node{key: key}
	return &n.value
}

func (t *Table) takeFreeNode() int {
	for t.free > 0 {
		t.free--
		if t.nodes[t.free].key.IsNil() {
			return int(t.free)
		}
	}
	return -1
}

// A census counts a table's keys.
type census struct {
	all, integers int
	// byWidth[w] counts the integers above 2^(w-1), up to 2^w.
	byWidth [maxTableBits + 1]int32
}

func (c *census) count(key Value) {
	c.all++
	if f := key.Float(); key.IsNumber() && 1 <= f && f <= 1<<maxTableBits && f == float64(int(f)) {
		c.countInteger(int(f))
	}
}

func (c *census) countInteger(i int) {
	c.integers++
	c.byWidth[bits.Len(uint(i-1))]++
}

// bestArray is the largest power of two that would be more than half full.
func (c *census) bestArray() (size, used int) {
	below := 0
	for width := 0; width <= maxTableBits && 1<<width/2 < c.integers; width++ {
		below += int(c.byWidth[width])
		if c.byWidth[width] > 0 && below > 1<<width/2 {
			size, used = 1<<width, below
		}
	}
	return size, used
}

// rehash sizes both parts anew, for the keys that are in use and one more.
func (L *State) rehash(t *Table, extra Value) {
	var keys census
	for i := range t.array {
		if !t.array[i].IsNil() {
			keys.all++
			keys.countInteger(i + 1)
		}
	}
	for i := range t.nodes {
		if n := &t.nodes[i]; !n.value.IsNil() {
			keys.count(n.key)
		}
	}
	keys.count(extra)
	size, used := keys.bestArray()
	L.resize(t, size, keys.all-used)
}

func (L *State) resize(t *Table, items, fields int) {
	array := t.array
	if items != len(array) {
		array = L.newValues(items)
		copy(array, t.array)
	}
	var nodes []node
	if fields > 0 {
		nodes = L.newNodes(L.nodesFor(fields))
	}
	// Only now that memory cannot run out does the table change.
	oldArray, oldNodes := t.array, t.nodes
	t.array, t.nodes, t.free = array, nodes, int32(len(nodes))
	for i := items; i < len(oldArray); i++ {
		if !oldArray[i].IsNil() {
			*t.add(Int(i + 1)) = oldArray[i]
		}
	}
	for i := len(oldNodes) - 1; i >= 0; i-- {
		if n := &oldNodes[i]; !n.value.IsNil() {
			*t.add(n.key) = n.value
		}
	}
}

// setList stores a constructor's items, from the key after skipped on.
func (L *State) setList(t *Table, skipped int, items []Value) {
	if last := skipped + len(items); last > len(t.array) {
		L.resize(t, last, len(t.nodes))
	}
	copy(t.array[skipped:], items)
}
