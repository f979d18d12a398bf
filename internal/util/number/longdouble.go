package number

import (
	"bytes"
	"math/big"
)

// The x86 extended format. Exponents are big.Float's: of a mantissa in [0.5, 1).
const (
	longPrecision   = 64
	longMaxExponent = 16384
	longMinExponent = -16445 // anything below rounds to zero
	longMaxText     = 5*1024 - 1
	longDecimals    = 17
)

// LongDouble is an immutable x86 80-bit float, in which Redis computes
// INCRBYFLOAT and its relatives. The zero value is 0. Subnormal numbers keep
// their full precision, which never shows: they print as 0.
type LongDouble struct{ f big.Float }

// MaxLongDouble returns the largest finite LongDouble.
func MaxLongDouble() (x LongDouble) {
	x.f.SetUint64(1<<longPrecision - 1)
	x.f.SetMantExp(&x.f, longMaxExponent-longPrecision)
	return x
}

// ParseLongDouble reads the notation of ParseFloat, in at most 5,119 bytes.
func ParseLongDouble(b []byte) (x LongDouble, ok bool) {
	if len(b) > longMaxText {
		return x, false
	}
	l, ok := scanLiteral(b)
	switch {
	case !ok || l.isZero():
		return x, ok
	case l.infinite:
		x.f.SetInf(l.negative)
		return x, true
	case max(l.exponent, -l.exponent) > longMaxExponent+5*longMaxText:
		return x, false // no run of digits brings it back into range
	}
	x.f.SetPrec(longPrecision).Quo(l.ratio())
	if exponent := x.f.MantExp(nil); exponent > longMaxExponent || exponent < longMinExponent {
		return LongDouble{}, false
	}
	if l.negative {
		return x.Neg(), true
	}
	return x, true
}

// ratio returns a finite literal's magnitude exactly, so that it is rounded only once.
func (l literal) ratio() (numerator, denominator *big.Float) {
	digitBase, exponentBase, exponent := 10, int64(10), l.exponent-int64(len(l.fraction))
	if l.hex {
		digitBase, exponentBase, exponent = 16, 2, l.exponent-4*int64(len(l.fraction))
	}
	digits, _ := new(big.Int).SetString(string(l.whole)+string(l.fraction), digitBase)
	digits.Mul(digits, power(exponentBase, max(exponent, 0)))
	return new(big.Float).SetInt(digits), new(big.Float).SetInt(power(exponentBase, max(-exponent, 0)))
}

func power(base, exponent int64) *big.Int {
	return new(big.Int).Exp(big.NewInt(base), big.NewInt(exponent), nil)
}

// Add returns x + y. If that is not finite, because it overflows or an operand
// is infinite, it returns 0 and false.
func (x LongDouble) Add(y LongDouble) (sum LongDouble, finite bool) {
	if x.IsInf() || y.IsInf() {
		return sum, false
	}
	sum.f.SetPrec(longPrecision).Add(&x.f, &y.f)
	if sum.f.MantExp(nil) > longMaxExponent {
		return LongDouble{}, false
	}
	return sum, true
}

// Neg returns -x.
func (x LongDouble) Neg() (negated LongDouble) {
	negated.f.Neg(&x.f)
	return negated
}

// Cmp returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x LongDouble) Cmp(y LongDouble) int { return x.f.Cmp(&y.f) }

// Float64 is the nearest to x.
func (x LongDouble) Float64() float64 {
	nearest, _ := x.f.Float64()
	return nearest
}

// IsInf reports whether x is an infinity.
func (x LongDouble) IsInf() bool { return x.f.IsInf() }

// Append appends a finite x as Redis stores it: rounded to 17 decimals, with
// no exponent, trailing zeros or negative zero.
func (x LongDouble) Append(dst []byte) []byte {
	if x.f.MantExp(nil) < -longPrecision {
		return append(dst, '0') // spares expanding thousands of decimals
	}
	text := x.f.Append(nil, 'f', longDecimals)
	text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	if string(text) == "-0" {
		return append(dst, '0')
	}
	return append(dst, text...)
}
