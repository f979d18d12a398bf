package lualib

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/cellserver/cellserver/internal/script/lua"
)

func bitFunctions() Functions {
	return Functions{
		"arshift": bitShift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
		"band":    bitFold(func(x, y uint32) uint32 { return x & y }),
		"bnot":    func(L *lua.State) int { return returnBits(L, ^bitsArg(L, 1)) },
		"bor":     bitFold(func(x, y uint32) uint32 { return x | y }),
		"bswap":   func(L *lua.State) int { return returnBits(L, bits.ReverseBytes32(bitsArg(L, 1))) },
		"bxor":    bitFold(func(x, y uint32) uint32 { return x ^ y }),
		"lshift":  bitShift(func(x uint32, n int) uint32 { return x << n }),
		"rol":     bitShift(bits.RotateLeft32),
		"ror":     bitShift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
		"rshift":  bitShift(func(x uint32, n int) uint32 { return x >> n }),
		"tobit":   func(L *lua.State) int { return returnBits(L, bitsArg(L, 1)) },
		"tohex":   bitToHex,
	}
}

// bitsArg rounds to even and wraps to 32 bits: the sum has the integer in its low mantissa bits.
func bitsArg(L *lua.State, n int) uint32 {
	return uint32(math.Float64bits(L.NumberArg(n) + (1<<52 + 1<<51)))
}

func returnBits(L *lua.State, x uint32) int { return returnNumber(L, int32(x)) }

func bitFold(combine func(x, y uint32) uint32) lua.GoFunction {
	return func(L *lua.State) int {
		x := bitsArg(L, 1)
		for n := L.Top(); n > 1; n-- {
			x = combine(x, bitsArg(L, n))
		}
		return returnBits(L, x)
	}
}

func bitShift(shift func(x uint32, n int) uint32) lua.GoFunction {
	return func(L *lua.State) int { return returnBits(L, shift(bitsArg(L, 1), int(bitsArg(L, 2)%32))) }
}

func bitToHex(L *lua.State) int {
	x, digits, format := bitsArg(L, 1), int64(8), "%08x"
	if L.Top() > 1 {
		digits = int64(int32(bitsArg(L, 2)))
	}
	if digits < 0 {
		digits, format = -digits, "%08X"
	}
	return returnString(L, fmt.Sprintf(format, x)[8-min(digits, 8):])
}
