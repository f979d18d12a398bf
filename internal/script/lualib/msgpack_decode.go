package lualib

import (
	"github.com/cellserver/cellserver/internal/script/lua"
)

type unpacker struct {
	L    *lua.State
	rest string
}

// messageUnpack returns every value when limit and offset are both 0. Otherwise it returns
// the next offset, or -1 at the end, and then at most limit values.
func messageUnpack(L *lua.State, data string, limit, offset int) int {
	if limit < 0 || offset < 0 {
		// Redis prints the length in place of the limit.
		L.Raise("Invalid request to unpack with offset of %d and limit of %d.", offset, len(data))
	}
	if offset > len(data) {
		L.Raise("Start offset %d greater than input length %d.", offset, len(data))
	}
	u, all := unpacker{L: L, rest: data[offset:]}, limit == 0 && offset == 0
	L.SetTop(1)
	for count := 0; u.rest != "" && (all || count < limit); count++ {
		L.Push(u.value(L.Top()))
	}
	if all {
		return L.Top() - 1
	}
	next := len(data) - len(u.rest)
	if u.rest == "" {
		next = -1
	}
	L.Args()[0] = lua.Int(next)
	return L.Top()
}

func (u *unpacker) need(n uint64) {
	if n > uint64(len(u.rest)) {
		u.L.Raise("Missing bytes in input.")
	}
}

func (u *unpacker) take(n uint64) string {
	u.need(n)
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

func (u *unpacker) integer(size int) uint64 { return readInteger(u.take(uint64(size)), true) }

// value decodes one value. held is how many Redis would have on its stack meanwhile.
func (u *unpacker) value(held int) lua.Value {
	u.L.Poll()
	tag := u.integer(1)
	if held >= maxStackSlots {
		u.L.Raise("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
	}
	switch {
	case tag < packFixMap || tag >= 0xe0:
		return lua.Int(int(int8(tag)))
	case tag < packFixArray:
		return u.pairs(tag-packFixMap, held+1)
	case tag < packFixStr:
		return u.array(tag-packFixArray, held+1)
	case tag < packNil:
		return u.L.NewString(u.take(tag - packFixStr))
	case tag == packNil:
		return lua.Nil
	case tag == packFalse || tag == packTrue:
		return lua.Bool(tag == packTrue)
	case tag == packFloat32 || tag == packFloat64:
		size := 4 << (tag - packFloat32)
		return lua.Number(floatFromBits(u.integer(size), size))
	case tag >= packMap16:
		return u.pairs(u.integer(2<<(tag-packMap16)), held+1)
	case tag >= packArray16:
		return u.array(u.integer(2<<(tag-packArray16)), held+1)
	case tag >= packStr8:
		return u.L.NewString(u.take(u.integer(1 << (tag - packStr8))))
	case tag >= packInt8 && tag < packInt8+4:
		size := 1 << (tag - packInt8)
		return lua.Number(float64(signExtend(u.integer(size), size)))
	case tag >= packUint8 && tag < packInt8:
		return lua.Number(float64(int64(u.integer(1 << (tag - packUint8))))) // Redis wraps above 2^63.
	}
	u.L.Raise("Bad data format in input.")
	return lua.Nil
}

// pushTable makes no room for the declared length, since nested containers could each claim all the input.
func pushTable(L *lua.State) *lua.Table {
	t := L.NewTable(0, 0)
	L.Push(t.Value())
	return t
}

func (u *unpacker) array(length uint64, held int) lua.Value {
	if held >= maxStackSlots {
		u.L.Raise("stack overflow (in function mp_decode_to_lua_array)")
	}
	t := pushTable(u.L)
	for i := range length {
		u.L.SetItem(t, int(i+1), u.value(held+1))
	}
	return u.L.Pop()
}

func (u *unpacker) pairs(length uint64, held int) lua.Value {
	t := pushTable(u.L)
	for range length {
		u.L.Push(u.value(held))
		value := u.value(held + 1)
		u.L.Set(t, u.L.Pop(), value)
	}
	return u.L.Pop()
}
