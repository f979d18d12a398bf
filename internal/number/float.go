package number

import "strconv"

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
