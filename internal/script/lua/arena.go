package lua

import "unsafe"

const (
	valueSize     = int(unsafe.Sizeof(Value{}))
	nodeSize      = int(unsafe.Sizeof(node{}))
	tableSize     = int(unsafe.Sizeof(Table{}))
	functionSize  = int(unsafe.Sizeof(function{}))
	upvalueSize   = int(unsafe.Sizeof(upvalue{}))
	frameSize     = int(unsafe.Sizeof(frame{}))
	coroutineSize = int(unsafe.Sizeof(Coroutine{}))
	pointerSize   = int(unsafe.Sizeof(uintptr(0)))
)

// arenaSize is roughly that of all the slabs.
const arenaSize = 52 << 10

// An arena has the first memory that a run needs, and the next run uses it again.
// So a typical script makes no garbage. What does not fit comes from Go's heap.
type arena struct {
	bytes     slab[byte]
	values    slab[Value]
	nodes     slab[node]
	tables    stock[Table]
	functions stock[function]
	upvalues  stock[upvalue]
	captures  slab[*upvalue]
	// givenUp is nil unless this run has let go of all but the bytes.
	givenUp *formerSlabs
}

func newArena() arena {
	return arena{
		bytes: newSlab[byte](16 << 10), values: newSlab[Value](1024), nodes: newSlab[node](256), tables: newStock[Table](96),
		functions: newStock[function](32), upvalues: newStock[upvalue](48), captures: newSlab[*upvalue](96),
	}
}

// A slab hands out items from the front, while it is open.
type slab[T any] struct {
	items     []T
	used, end int
}

func newSlab[T any](size int) slab[T] { return slab[T]{items: make([]T, size)} }

func (s *slab[T]) open() { s.end = len(s.items) }

func (s *slab[T]) reset() {
	if s.used > 0 {
		clear(s.items[:s.used])
	}
	s.used, s.end = 0, 0
}

func (s *slab[T]) has(n int) bool { return n <= s.end-s.used }

func (s *slab[T]) take(n int) []T {
	s.used += n
	return s.items[s.used-n : s.used : s.used]
}

// A stock is a slab of objects that Go's collector can free one by one, once the arena is given up.
type stock[T any] struct{ slab[*T] }

func newStock[T any](size int) stock[T] {
	s := stock[T]{newSlab[*T](size)}
	for i := range s.items {
		s.items[i] = new(T)
	}
	return s
}

func (s *stock[T]) next() *T {
	s.used++
	return s.items[s.used-1]
}

func (s *stock[T]) reset() {
	for _, item := range s.items[:s.used] {
		var zero T
		*item = zero
	}
	s.used, s.end = 0, 0
}

func (a *arena) open() {
	a.bytes.open()
	a.values.open()
	a.nodes.open()
	a.tables.open()
	a.functions.open()
	a.upvalues.open()
	a.captures.open()
}

func (a *arena) reset() {
	if a.givenUp != nil {
		*a = newArena()
	}
	a.bytes.reset()
	a.values.reset()
	a.nodes.reset()
	a.tables.reset()
	a.functions.reset()
	a.upvalues.reset()
	a.captures.reset()
}

// allocate takes n items from the heap.
func allocate[T any](L *State, n int) []T {
	var item T
	L.Charge(n * int(unsafe.Sizeof(item)))
	return make([]T, n)
}

// newBytes are aligned for a memo, if they are enough to have one.
func (L *State) newBytes(n int) []byte {
	if s := &L.arena.bytes; s.has(n) {
		return s.take((n + memoSize - 1) &^ (memoSize - 1))[:n]
	}
	return allocate[byte](L, n)
}

func (L *State) newValues(n int) []Value {
	if s := &L.arena.values; s.has(n) {
		return s.take(n)
	}
	if n > 1<<maxTableBits {
		L.raiseHere("table overflow")
	}
	return allocate[Value](L, n)
}

func (L *State) newNodes(n int) []node {
	if s := &L.arena.nodes; s.has(n) {
		return s.take(n)
	}
	return allocate[node](L, n)
}

func (L *State) newTable() *Table {
	if s := &L.arena.tables; s.has(1) {
		return s.next()
	}
	L.Charge(tableSize)
	return new(Table)
}

func (L *State) newUpvalue() *upvalue {
	if s := &L.arena.upvalues; s.has(1) {
		return s.next()
	}
	L.Charge(upvalueSize)
	return new(upvalue)
}

func (L *State) newFunction(upvalues int) *function {
	a := &L.arena
	if a.functions.has(1) && a.captures.has(upvalues) {
		f := a.functions.next()
		f.upvalues = a.captures.take(upvalues)
		return f
	}
	L.Charge(functionSize + upvalues*pointerSize)
	if upvalues > len(smallFunction{}.room) {
		return &function{upvalues: make([]*upvalue, upvalues)}
	}
	f := new(smallFunction)
	f.upvalues = f.room[:upvalues]
	return &f.function
}

// A smallFunction takes one allocation instead of two.
type smallFunction struct {
	function
	room [2]*upvalue
}
