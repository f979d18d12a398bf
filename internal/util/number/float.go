package number

import (
	"bytes"
	"math"
	"strconv"
)

// ParseFloat reads a double in C's decimal or hexadecimal notation, or an
// infinity. It refuses NaN, spaces, and numbers that overflow or round to zero.
func ParseFloat(b []byte) (float64, bool) {
	if n, isInteger := ParseInt(b); isInteger { // as most scores are, and this is faster
		return float64(n), true
	}
	l, ok := scanLiteral(b)
	if !ok {
		return 0, false
	}
	f, err := l.toFloat(b)
	if err != nil || f == 0 && !l.isZero() {
		return 0, false
	}
	return f, true
}

// ParseScoreBound reads a limit of a range of scores, for which Redis takes
// whatever C's strtod does but NaN: leading space is skipped, nothing at all
// is zero, and a number out of range becomes an infinity or zero.
func ParseScoreBound(b []byte) (float64, bool) {
	if n, isInteger := ParseInt(b); isInteger {
		return float64(n), true
	}
	b, _, _ = bytes.Cut(b, []byte{0})
	if len(b) == 0 {
		return 0, true
	}
	b = bytes.TrimLeft(b, " \t\n\v\f\r")
	l, ok := scanLiteral(b)
	if !ok {
		return 0, false
	}
	f, _ := l.toFloat(b) // its only error is overflow
	return f, true
}

func (l literal) toFloat(text []byte) (float64, error) {
	if l.hex && !l.hasExponent {
		return strconv.ParseFloat(string(text)+"p0", 64) // optional in C, required in Go
	}
	return strconv.ParseFloat(string(text), 64)
}

// AppendFloat appends f as Redis prints a double in a reply.
func AppendFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case math.IsInf(f, 0):
		return append(dst, "inf"...)
	case f <= 1<<62 && f == math.Trunc(f):
		return AppendInt(dst, int64(f))
	}
	significand, scale := grisu2(f)
	var buf [20]byte
	return appendDecimal(dst, strconv.AppendUint(buf[:0], significand, 10), scale)
}

// appendDecimal appends digits × 10^scale, choosing the notation as Redis does.
func appendDecimal(dst, digits []byte, scale int) []byte {
	const zeros = "0000000"
	point := len(digits) + scale
	exponent := point - 1
	switch {
	case scale >= 0 && scale <= len(zeros):
		return append(append(dst, digits...), zeros[:scale]...)
	case scale < 0 && (scale > -7 || max(exponent, -exponent) < 4):
		if point <= 0 {
			return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
		}
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	}
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	dst = append(dst, 'e')
	if exponent >= 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}
