package lualib

import (
	"math"
	"math/bits"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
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

func newMessagePack(L *lua.State) *lua.Table {
	library := NewLibrary(L, Functions{
		"pack":   messagePack,
		"unpack": func(L *lua.State) int { return messageUnpack(L, L.StringArg(1), 0, 0) },
		"unpack_one": func(L *lua.State) int {
			data, offset := L.StringArg(1), lua.Optional(L, 2, (*lua.State).IntArg, 0)
			return messageUnpack(L, data, 1, offset)
		},
		"unpack_limit": func(L *lua.State) int {
			return messageUnpack(L, L.StringArg(1), L.IntArg(2), lua.Optional(L, 3, (*lua.State).IntArg, 0))
		},
	})
	Define(L, library, "_NAME", lua.String("cmsgpack"))
	Define(L, library, "_VERSION", lua.String("lua-cmsgpack 0.4.0"))
	return library
}

type packer struct {
	L *lua.State
	lua.Buffer
}

func messagePack(L *lua.State) int {
	if L.Top() == 0 {
		L.ArgumentError(0, "MessagePack pack needs input.")
	}
	p := packer{L, L.NewBuffer()}
	for n := range L.Top() {
		p.value(L.Arg(n+1), 0)
	}
	return L.Return(p.Finish())
}

func (p *packer) value(value lua.Value, depth int) {
	switch value.Type() {
	case lua.StringType:
		p.length(len(value.Text()), packFixStr, 32, packStr8, 1)
		p.Add(value.Text())
	case lua.NumberType:
		p.number(value.Float())
	case lua.BooleanType:
		if value.IsTrue() {
			p.AddByte(packTrue)
		} else {
			p.AddByte(packFalse)
		}
	case lua.TableType:
		p.table(value.Table(), depth)
	default:
		p.AddByte(packNil)
	}
}

func (p *packer) tagged(tag byte, value uint64, size int) {
	p.AddByte(tag)
	addInteger(p.Buffer, value, size, true)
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
		p.AddByte(fixTag | byte(n))
	} else {
		p.narrowest(tag, size, uint64(n), bits.Len(uint(n)))
	}
}

func (p *packer) number(f float64) {
	switch n := libc.Truncate(f); {
	case float64(n) != f && float64(float32(f)) == f:
		p.tagged(packFloat32, uint64(math.Float32bits(float32(f))), 4)
	case float64(n) != f:
		p.tagged(packFloat64, math.Float64bits(f), 8)
	case n > math.MaxInt8:
		p.narrowest(packUint8, 1, uint64(n), bits.Len64(uint64(n)))
	case n < -32:
		p.narrowest(packInt8, 1, uint64(n), bits.Len64(uint64(^n))+1)
	default:
		p.AddByte(byte(n))
	}
}

func (p *packer) table(t *lua.Table, depth int) {
	if depth == maxPackDepth {
		p.AddByte(packNil)
		return
	}
	count, highest, onlyIndexes := shape(p.L, t)
	if onlyIndexes && highest == float64(count) {
		p.length(count, packFixArray, 16, packArray16, 2)
		for i := range count {
			p.value(t.Item(i+1), depth+1)
		}
		return
	}
	p.length(count, packFixMap, 16, packMap16, 2)
	for key, value := range t.All() {
		p.value(key, depth+1)
		p.value(value, depth+1)
	}
}

// shape counts a table's keys, and tells whether all are positive integers, and the highest of those.
func shape(L *lua.State, t *lua.Table) (count int, highest float64, onlyIndexes bool) {
	L.Poll()
	onlyIndexes = true
	for key := range t.All() {
		count++
		if n := key.Float(); key.IsNumber() && n >= 1 && math.Floor(n) == n {
			highest = max(highest, n)
		} else {
			onlyIndexes = false
		}
	}
	return count, highest, onlyIndexes
}
