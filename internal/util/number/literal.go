package number

import "bytes"

// maxExponent is where a written exponent saturates: far outside the range of
// every float, whatever digits stand before it.
const maxExponent = 1 << 40

// literal is a floating-point number in C's notation, split into its parts.
type literal struct {
	negative, infinite, hex bool
	whole, fraction         []byte
	hasExponent             bool
	exponent                int64 // of 10, or of 2 if hex
}

// scanLiteral accepts what C's strtod consumes entirely, except NaN and
// leading space, which Redis refuses.
func scanLiteral(b []byte) (l literal, ok bool) {
	l.negative, b = cutSign(b)
	if bytes.EqualFold(b, []byte("inf")) || bytes.EqualFold(b, []byte("infinity")) {
		l.infinite = true
		return l, true
	}
	exponentMark := byte('e')
	if len(b) > 2 && b[0] == '0' && lower(b[1]) == 'x' {
		l.hex, exponentMark, b = true, 'p', b[2:]
	}
	l.whole, b = cutDigits(b, l.hex)
	if len(b) > 0 && b[0] == '.' {
		l.fraction, b = cutDigits(b[1:], l.hex)
	}
	if len(l.whole)+len(l.fraction) == 0 {
		return l, false
	}
	if len(b) == 0 {
		return l, true
	}
	l.hasExponent = true
	l.exponent, ok = scanExponent(b[1:])
	return l, ok && lower(b[0]) == exponentMark
}

func scanExponent(b []byte) (exponent int64, ok bool) {
	negative, b := cutSign(b)
	digits, rest := cutDigits(b, false)
	for _, c := range digits {
		exponent = min(exponent*10+int64(c-'0'), maxExponent)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, len(digits) > 0 && len(rest) == 0
}

func (l literal) isZero() bool {
	return !l.infinite && len(bytes.TrimLeft(l.whole, "0"))+len(bytes.TrimLeft(l.fraction, "0")) == 0
}

func cutSign(b []byte) (negative bool, rest []byte) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[0] == '-', b[1:]
	}
	return false, b
}

func cutDigits(b []byte, hex bool) (digits, rest []byte) {
	n := 0
	for n < len(b) && (b[n]-'0' < 10 || hex && lower(b[n])-'a' < 6) {
		n++
	}
	return b[:n], b[n:]
}

// lower is meaningful only when its result is compared with a letter.
func lower(c byte) byte { return c | 0x20 }
