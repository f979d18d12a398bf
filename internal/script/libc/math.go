package libc

import (
	"math"
	"strconv"
)

// WithSignedNaN makes the result of an invalid operation print as "-nan", as it does on x86-64.
func WithSignedNaN(result float64) float64 {
	if math.IsNaN(result) {
		return math.Copysign(result, -1)
	}
	return result
}

// Pow is exact for powers of ten, as C's is and Go's is not.
func Pow(x, y float64) float64 {
	const lastExactPower, lastPower = 22, 400
	switch {
	case x != 10 || y != math.Trunc(y) || math.Abs(y) > lastPower:
		return WithSignedNaN(math.Pow(x, y))
	case 0 <= y && y <= lastExactPower:
		return math.Pow10(int(y))
	}
	f, _ := ParseNumber("1e" + strconv.Itoa(int(y)))
	return f
}

// Fmod has a short cut for whole numbers, such as times, on which math.Mod is slow.
func Fmod(x, y float64) float64 {
	const exact = 1 << 53
	if math.Abs(x) < exact && math.Abs(y) < exact && y != 0 && x == math.Trunc(x) && y == math.Trunc(y) {
		return math.Copysign(float64(int64(x)%int64(y)), x)
	}
	return WithSignedNaN(math.Mod(x, y))
}
