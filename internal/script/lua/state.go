package lua

import "sync/atomic"

const (
	maxCalls       = 20000
	maxStackValues = 1 << 20
	// A state keeps a stack of this size from one run to the next.
	keptValues, keptCalls = 1024, 64
	keptBufferBytes       = 16 << 10
)

// A State runs one script after another, each between Begin and End. It is for one goroutine
// at a time, but for Interrupt.
type State struct {
	thread // that of the running coroutine

	// Globals and StringMetatable are for the host to set.
	Globals, StringMetatable *Table
	// Host is for the host's own functions.
	Host any
	// BeforeSharedWrite is called before a script changes what [Share] has marked.
	// To prevent the change, it interrupts the state.
	BeforeSharedWrite func()
	// Reclaim is asked to make room in the budget before the run is refused memory. It may be nil.
	Reclaim func()

	interrupted atomic.Bool
	memory
	arena   arena
	buffers []byte
	names   interner

	running *Coroutine
	main    Coroutine
	spare   thread // of the last coroutine that ended
	// nesting counts the calls in progress that Go has made, and protected those of them that catch errors.
	nesting, protected int
	failure            Failure
	unwinding          bool
}

// A thread is a stack of values, and one of calls.
type thread struct {
	stack  []Value
	frames []frame
	// A function of Go's has the values from base up to top. Lua's use top only for a list of any length.
	base, top int
	open      *upvalue // the highest
}

// A frame is a call in progress.
type frame struct {
	slot      int32 // has the function, and will get its results
	base      int32 // its first register
	pc        int32 // its next instruction
	results   int32 // that the caller wants, or All
	tailCalls int32 // that it has taken the place of
}

// NewState returns one with no globals. What is made before Begin lasts, and is not counted.
func NewState() *State {
	L := &State{arena: newArena()}
	L.running = &L.main
	L.main.status = running
	L.stopCounting()
	return L
}

// Begin starts a run, whose memory with that of the budget's other runs may reach limit bytes.
func (L *State) Begin(budget *Budget, limit int64) {
	L.startCounting(budget, limit)
	L.arena.open()
}

// BeginLasting starts a run whose values may outlive it, in what roots lists. They stay in the
// budget for as long as they do. A state that has had such a run has no other kind.
func (L *State) BeginLasting(budget *Budget, limit int64, roots func(visit func(Value))) {
	if L.roots == nil {
		L.startCounting(budget, limit)
	}
	L.limit, L.roots = limit, roots
	L.atBegin = reading{L.charged(), L.epoch}
}

// End ends a run. Unless that was lasting, none of its values may be used again, and no text of theirs.
func (L *State) End() {
	L.closeUpvalues(0)
	if cap(L.stack) > keptValues || cap(L.frames) > keptCalls {
		L.thread = thread{}
	}
	clear(L.stack)
	L.stack, L.frames, L.base, L.top = L.stack[:0], L.frames[:0], 0, 0
	if cap(L.buffers) > keptBufferBytes {
		L.buffers = nil
	}
	L.buffers, L.spare, L.failure = L.buffers[:0], thread{}, Failure{}
	if L.roots == nil {
		L.arena.reset()
		L.stopCounting()
	}
}

// Interrupt makes the run end with an error that it cannot catch. Any goroutine may call it.
func (L *State) Interrupt() { L.interrupted.Store(true) }

// Interrupted reports whether Interrupt has been called since ClearInterrupt.
func (L *State) Interrupted() bool { return L.interrupted.Load() }

// ClearInterrupt lets the state run scripts again.
func (L *State) ClearInterrupt() { L.interrupted.Store(false) }

// Poll ends the run if it has been interrupted. It costs next to nothing, and any long loop must call it.
func (L *State) Poll() {
	if L.interrupted.Load() {
		L.abort()
	}
}

//go:noinline
func (L *State) abort() { L.Throw(String("interrupted")) }

// Top is the number of values that the running function has: its arguments, and then what it has pushed.
func (L *State) Top() int { return L.top - L.base }

// SetTop drops values, or adds nils.
func (L *State) SetTop(n int) {
	for L.Top() < n {
		L.Push(Nil)
	}
	L.top = L.base + n
}

// Arg returns the nth value, counting from 1, or nil if there are fewer.
func (L *State) Arg(n int) Value {
	if i := L.base + n - 1; i < L.top {
		return L.stack[i]
	}
	return Nil
}

// Args returns all the values, which are good until something is pushed or called.
func (L *State) Args() []Value { return L.stack[L.base:L.top] }

// Push adds a value.
func (L *State) Push(v Value) {
	if L.top == len(L.stack) {
		L.growStack(0)
	}
	L.stack[L.top] = v
	L.top++
}

// Pop removes the last value.
func (L *State) Pop() Value {
	L.top--
	return L.stack[L.top]
}

// Return pushes a result, and returns 1 for a [GoFunction] to return.
func (L *State) Return(v Value) int {
	L.Push(v)
	return 1
}

// Insert puts a value before the nth.
func (L *State) Insert(n int, v Value) { L.insertAt(L.base+n-1, v) }

func (L *State) insertAt(slot int, v Value) {
	L.Push(v)
	copy(L.stack[slot+1:L.top], L.stack[slot:])
	L.stack[slot] = v
}

func (L *State) needStack(size int) {
	if size > len(L.stack) {
		L.growStack(size)
	}
}

// growStack adds at least one value. The stack's length is what End has to clear, so it grows
// in small steps while its capacity doubles.
func (L *State) growStack(size int) {
	const step = 12
	size = max(size, len(L.stack)) + step
	if size > cap(L.stack) {
		if size > maxStackValues {
			L.overflow()
		}
		capacity := min(max(size, 2*cap(L.stack)), maxStackValues)
		L.Charge(capacity * valueSize)
		L.stack = append(make([]Value, 0, capacity), L.stack...)
		for u := L.open; u != nil; u = u.next {
			u.at = &L.stack[u.slot]
		}
	}
	L.stack = L.stack[:size]
}

func (L *State) pushFrame(slot, base, results int) {
	if len(L.frames) == cap(L.frames) {
		L.growFrames()
	}
	L.frames = L.frames[:len(L.frames)+1]
	*L.frame() = frame{slot: int32(slot), base: int32(base), results: int32(results)}
}

func (L *State) growFrames() {
	const least = 4
	if len(L.frames) >= maxCalls {
		L.overflow()
	}
	capacity := min(max(2*cap(L.frames), least), maxCalls)
	L.Charge(capacity * frameSize)
	L.frames = append(make([]frame, 0, capacity), L.frames...)
}

// frame is that of the running function, and is good until the next call.
func (L *State) frame() *frame { return &L.frames[len(L.frames)-1] }

func (L *State) functionOf(f *frame) *function { return L.stack[f.slot].function() }

func (L *State) overflow() {
	if L.nesting > maxProtected {
		L.raiseHere(nestedTooDeep) // which Redis would have said by now
	}
	L.raiseHere("stack overflow")
}
