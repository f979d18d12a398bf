package lua

import "github.com/cellserver/cellserver/internal/script/libc"

// A Buffer builds a string of at most MaxStringSize. All of a state's buffers lie in one slice,
// which is counted and reused. So only the latest that is unfinished may be added to.
type Buffer struct {
	state *State
	start int
}

// NewBuffer begins a string. An error discards it.
func (L *State) NewBuffer() Buffer { return Buffer{L, len(L.buffers)} }

// Len is the length so far.
func (b Buffer) Len() int { return len(b.state.buffers) - b.start }

// Add appends a text.
func (b Buffer) Add(s string) {
	b.reserve(len(s))
	b.state.buffers = append(b.state.buffers, s...)
}

// AddByte appends a byte.
func (b Buffer) AddByte(c byte) {
	b.reserve(1)
	b.state.buffers = append(b.state.buffers, c)
}

// AddNumber appends a number as Lua spells it.
func (b Buffer) AddNumber(f float64) {
	var digits [libc.LongestNumber]byte
	b.Add(viewOf(libc.AppendNumber(digits[:0], f)))
}

func (b Buffer) reserve(n int) {
	if n > cap(b.state.buffers)-len(b.state.buffers) {
		b.grow(n)
	}
}

func (b Buffer) grow(n int) {
	const least = 256
	L := b.state
	if n > MaxStringSize-b.Len() {
		L.runOutOfMemory()
	}
	size := min(max(len(L.buffers)+n, 2*cap(L.buffers), least), b.start+MaxStringSize)
	L.Charge(size)
	L.buffers = append(make([]byte, 0, size), L.buffers...)
}

// Finish returns the string.
func (b Buffer) Finish() Value {
	L := b.state
	if b.Len() > MaxStringSize {
		L.runOutOfMemory()
	}
	s := L.NewBytes(L.buffers[b.start:])
	L.buffers = L.buffers[:b.start]
	return s
}
