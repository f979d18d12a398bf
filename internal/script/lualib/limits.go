package lualib

import (
	"slices"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// workBetweenChecks is roughly how many bytes or elements are handled between looks at the context.
const workBetweenChecks = 1 << 14

// meter ends a long-running function once the script has been cancelled.
type meter struct {
	L    *lua.LState
	work int
}

func (m *meter) spend(work int) {
	m.work += work
	if m.work >= workBetweenChecks {
		m.check()
	}
}

func (m *meter) check() {
	m.work = 0
	if ctx := m.L.Context(); ctx != nil && ctx.Err() != nil {
		raise(m.L, "%v", ctx.Err())
	}
}

func checkSize(L *lua.LState, size int64) {
	if size > MaxStringSize {
		raiseBare(L, "not enough memory")
	}
}

// output builds a string of at most MaxStringSize bytes, and can be cancelled.
type output struct {
	meter
	bytes []byte
}

func newOutput(L *lua.LState) output { return output{meter: meter{L: L}} }

func (o *output) reserve(n int) {
	o.spend(n + 1)
	if n > cap(o.bytes)-len(o.bytes) {
		checkSize(o.L, int64(len(o.bytes))+int64(n))
		size := min(max(len(o.bytes)+n, 2*len(o.bytes), 32), MaxStringSize)
		o.bytes = slices.Grow(o.bytes, size-len(o.bytes))[:len(o.bytes):size]
	}
}

func (o *output) add(s string) {
	o.reserve(len(s))
	o.bytes = append(o.bytes, s...)
}

func (o *output) addByte(c byte) {
	o.reserve(1)
	o.bytes = append(o.bytes, c)
}

func (o *output) repeat(c byte, count int) {
	for range count {
		o.addByte(c)
	}
}

// addInteger writes the low bytes of a value, and zeros beyond the eighth.
func (o *output) addInteger(value uint64, size int, bigEndian bool) {
	for i := range size {
		if bigEndian {
			i = size - 1 - i
		}
		o.addByte(byte(value >> (8 * i)))
	}
}

// finish hands over the bytes without a copy; the output keeps no hold on them.
func (o *output) finish() string {
	s := unsafe.String(unsafe.SliceData(o.bytes), len(o.bytes))
	o.bytes = nil
	return s
}
