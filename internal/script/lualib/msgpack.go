package lualib

import (
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/tables"
)

// MessagePack's type bytes. The wider forms of a type follow the one named here.
const (
	packFixMap   = 0x80
	packFixArray = 0x90
	packFixStr   = 0xa0
	packNil      = 0xc0
	packFalse    = 0xc2
	packTrue     = 0xc3
	packFloat32  = 0xca
	packFloat64  = 0xcb
	packUint8    = 0xcc
	packInt8     = 0xd0
	packStr8     = 0xd9
	packArray16  = 0xdc
	packMap16    = 0xde
)

// maxPackDepth is the nesting at which a table is packed as nil, which also ends cycles.
const maxPackDepth = 16

func newMessagePack(L *lua.LState) *lua.LTable {
	library := newLibrary(L, functions{
		"pack":   messagePack,
		"unpack": func(L *lua.LState) int { return messageUnpack(L, StringArg(L, 1), 0, 0) },
		"unpack_one": func(L *lua.LState) int {
			data, offset := StringArg(L, 1), Optional(L, 2, IntArg, 0)
			return messageUnpack(L, data, 1, offset)
		},
		"unpack_limit": func(L *lua.LState) int {
			return messageUnpack(L, StringArg(L, 1), IntArg(L, 2), Optional(L, 3, IntArg, 0))
		},
	})
	library.RawSetString("_NAME", lua.LString("cmsgpack"))
	library.RawSetString("_VERSION", lua.LString("lua-cmsgpack 0.4.0"))
	return library
}

type packer struct{ output }

func messagePack(L *lua.LState) int {
	if L.GetTop() == 0 {
		ArgumentError(L, 0, "MessagePack pack needs input.")
	}
	p := packer{newOutput(L)}
	for n := range L.GetTop() {
		p.value(L.Get(n+1), 0)
	}
	return returnString(L, p.finish())
}

func (p *packer) value(value lua.LValue, depth int) {
	switch value := value.(type) {
	case lua.LString:
		p.length(len(value), packFixStr, 32, packStr8, 1)
		p.add(string(value))
	case lua.LNumber:
		p.number(float64(value))
	case lua.LBool:
		if value {
			p.addByte(packTrue)
		} else {
			p.addByte(packFalse)
		}
	case *lua.LTable:
		p.table(value, depth)
	default:
		p.addByte(packNil)
	}
}

func (p *packer) tagged(tag byte, value uint64, size int) {
	p.addByte(tag)
	p.addInteger(value, size, true)
}

// narrowest writes a value in the first form that holds its significant bits. Each form has the next tag and twice the size.
func (p *packer) narrowest(tag byte, size int, value uint64, significantBits int) {
	for ; 8*size < significantBits; size *= 2 {
		tag++
	}
	p.tagged(tag, value, size)
}

// length writes a small length within the type byte, and any other after it.
func (p *packer) length(n int, fixTag byte, fixLimit int, tag byte, size int) {
	if n < fixLimit {
		p.addByte(fixTag | byte(n))
	} else {
		p.narrowest(tag, size, uint64(n), bits.Len(uint(n)))
	}
}

func (p *packer) number(f float64) {
	switch n := Truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.tagged(packFloat32, uint64(math.Float32bits(float32(f))), 4)
	case float64(n) != f:
		p.tagged(packFloat64, math.Float64bits(f), 8)
	case n > math.MaxInt8:
		p.narrowest(packUint8, 1, uint64(n), bits.Len64(uint64(n)))
	case n < -32:
		p.narrowest(packInt8, 1, uint64(n), bits.Len64(uint64(^n))+1)
	default:
		p.addByte(byte(n))
	}
}

func (p *packer) table(t *lua.LTable, depth int) {
	if depth == maxPackDepth {
		p.addByte(packNil)
		return
	}
	count, highest, onlyIndexes := shape(&p.meter, t)
	if onlyIndexes && highest == float64(count) {
		p.length(count, packFixArray, 16, packArray16, 2)
		for i := range count {
			p.value(tables.Item(t, i+1), depth+1)
		}
		return
	}
	p.length(count, packFixMap, 16, packMap16, 2)
	for key, value := range entries(t) {
		p.value(key, depth+1)
		p.value(value, depth+1)
	}
}

// shape counts a table's keys, and tells whether all are positive integers, and the highest of those.
func shape(m *meter, t *lua.LTable) (count int, highest float64, onlyIndexes bool) {
	onlyIndexes = true
	for key := range entries(t) {
		count++
		if n, ok := key.(lua.LNumber); ok && n >= 1 && math.Floor(float64(n)) == float64(n) {
			highest = max(highest, float64(n))
		} else {
			onlyIndexes = false
		}
	}
	// Finding the keys may have passed over that many empty slots.
	m.spend(count + int(min(highest, workBetweenChecks)))
	return count, highest, onlyIndexes
}
