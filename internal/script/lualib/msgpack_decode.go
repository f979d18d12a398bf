package lualib

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/tables"
)

type unpacker struct {
	meter
	rest string
}

// messageUnpack returns every value when limit and offset are both 0. Otherwise it returns
// the next offset, or -1 at the end, and then at most limit values.
func messageUnpack(L *lua.LState, data string, limit, offset int) int {
	if limit < 0 || offset < 0 {
		// Redis prints the length in place of the limit.
		raise(L, "Invalid request to unpack with offset of %d and limit of %d.", offset, len(data))
	}
	if offset > len(data) {
		raise(L, "Start offset %d greater than input length %d.", offset, len(data))
	}
	u, all := unpacker{meter: meter{L: L}, rest: data[offset:]}, limit == 0 && offset == 0
	L.SetTop(1)
	for count := 0; u.rest != "" && (all || count < limit); count++ {
		L.Push(u.value(L.GetTop()))
	}
	if all {
		return L.GetTop() - 1
	}
	next := len(data) - len(u.rest)
	if u.rest == "" {
		next = -1
	}
	L.Replace(1, lua.LNumber(next))
	return L.GetTop()
}

func (u *unpacker) need(n uint64) {
	if n > uint64(len(u.rest)) {
		raise(u.L, "Missing bytes in input.")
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
func (u *unpacker) value(held int) lua.LValue {
	u.spend(1)
	tag := u.integer(1)
	if held >= maxStackSlots {
		raise(u.L, "stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
	}
	switch {
	case tag < packFixMap || tag >= 0xe0:
		return lua.LNumber(int8(tag))
	case tag < packFixArray:
		return u.pairs(tag-packFixMap, held+1)
	case tag < packFixStr:
		return u.array(tag-packFixArray, held+1)
	case tag < packNil:
		return lua.LString(u.take(tag - packFixStr))
	case tag == packNil:
		return lua.LNil
	case tag == packFalse || tag == packTrue:
		return lua.LBool(tag == packTrue)
	case tag == packFloat32 || tag == packFloat64:
		size := 4 << (tag - packFloat32)
		return lua.LNumber(floatFromBits(u.integer(size), size))
	case tag >= packMap16:
		return u.pairs(u.integer(2<<(tag-packMap16)), held+1)
	case tag >= packArray16:
		return u.array(u.integer(2<<(tag-packArray16)), held+1)
	case tag >= packStr8:
		return lua.LString(u.take(u.integer(1 << (tag - packStr8))))
	case tag >= packInt8 && tag < packInt8+4:
		size := 1 << (tag - packInt8)
		return lua.LNumber(signExtend(u.integer(size), size))
	case tag >= packUint8 && tag < packInt8:
		return lua.LNumber(int64(u.integer(1 << (tag - packUint8)))) // Redis wraps above 2^63.
	}
	raise(u.L, "Bad data format in input.")
	return lua.LNil
}

// sizeHint trusts a declared length only a little: nested containers could each claim all the input.
func sizeHint(declared uint64) int { return int(min(declared, 16)) }

func (u *unpacker) array(length uint64, held int) lua.LValue {
	if held >= maxStackSlots {
		raise(u.L, "stack overflow (in function mp_decode_to_lua_array)")
	}
	t := u.L.CreateTable(sizeHint(length), 0)
	for i := range length {
		t.RawSetInt(int(i+1), u.value(held+1))
	}
	return t
}

func (u *unpacker) pairs(length uint64, held int) lua.LValue {
	t := u.L.CreateTable(0, sizeHint(length))
	for range length {
		key, value := u.value(held), u.value(held+1)
		if problem := tables.KeyProblem(key); problem != "" {
			raiseBare(u.L, problem)
		}
		tables.Set(t, key, value)
	}
	return t
}
