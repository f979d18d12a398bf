package number

import (
	"math"
	"strconv"
)

// ParseFloat reads a double in C's decimal or hexadecimal notation, or an
// infinity. It refuses NaN, spaces, and numbers that overflow or round to zero.
func ParseFloat(b []byte) (float64, bool) {
	l, ok := scanLiteral(b)
	if !ok {
		return 0, false
	}
	text := string(b)
	if l.hex && !l.hasExponent {
		text += "p0" // optional in C, required in Go
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || f == 0 && !l.isZero() {
		return 0, false
	}
	return f, true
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
		return strconv.AppendInt(dst, int64(f), 10)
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
