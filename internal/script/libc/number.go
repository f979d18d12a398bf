package libc

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/util/number"
)

// LongestNumber is more than the length of any text that AppendNumber makes.
const LongestNumber = 32

// AppendNumber appends the text that Lua 5.1 makes of a number: C's "%.14g".
func AppendNumber(dst []byte, f float64) []byte {
	if isShortInteger(f) {
		return number.AppendInt(dst, int64(f))
	}
	if text, ok := NonFiniteText(f); ok {
		return append(dst, text...)
	}
	return strconv.AppendFloat(dst, f, 'g', 14, 64)
}

// isShortInteger reports whether "%.14g" prints f as "%d" would. It does not for negative zero.
func isShortInteger(f float64) bool {
	return f > -1e14 && f < 1e14 && f == float64(int64(f)) && (f != 0 || !math.Signbit(f))
}

// NonFiniteText is how printf spells an infinity or a NaN, if f is one.
func NonFiniteText(f float64) (string, bool) {
	var text string
	switch {
	case math.IsNaN(f):
		text = "-nan"
	case math.IsInf(f, 0):
		text = "-inf"
	default:
		return "", false
	}
	if !math.Signbit(f) {
		text = text[1:]
	}
	return text, true
}

// ParseNumber converts a string as Lua 5.1 does: what C's strtod reads, with white space around it.
func ParseNumber(s string) (float64, bool) {
	if f, ok := parsePlainDecimal(s); ok {
		return f, true
	}
	s = UntilZero(s)
	s = s[Span(s, IsSpace):]
	f, n := NumberPrefix(s)
	if n == 0 || n+Span(s[n:], IsSpace) != len(s) {
		return 0, false
	}
	return f, true
}

// parsePlainDecimal reads most numbers: digits with perhaps a point. Up to 15 of them and their
// power of ten are both exact, so one division rounds as strtod does.
func parsePlainDecimal(s string) (float64, bool) {
	const exactDigits = 15
	if len(s) == 0 || s[0] == '.' {
		return 0, false
	}
	var digits int64
	point := -1
	for i := range len(s) {
		switch c := s[i]; {
		case IsDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	switch {
	case len(s) > exactDigits:
		f, err := strconv.ParseFloat(s, 64)
		return f, err == nil
	case point < 0:
		return float64(digits), true
	}
	return float64(digits) / math.Pow10(len(s)-1-point), true
}

// NumberPrefix is strtod: it returns the longest number that s starts with, and its length or 0.
func NumberPrefix(s string) (float64, int) {
	sign, at := 1.0, 0
	if s != "" && (s[0] == '-' || s[0] == '+') {
		at = 1
		if s[0] == '-' {
			sign = -1
		}
	}
	f, n := unsignedPrefix(s[at:])
	if n == 0 {
		return 0, 0
	}
	return math.Copysign(f, sign), at + n
}

func unsignedPrefix(s string) (float64, int) {
	if HasPrefixFold(s, "0x") {
		if n, hasExponent := literalLength(s[2:], IsHexDigit, 'p'); n > 0 {
			literal := s[:2+n]
			if !hasExponent {
				literal += "p0"
			}
			return literalValue(literal, 2+n)
		}
	}
	if n, _ := literalLength(s, IsDigit, 'e'); n > 0 {
		return literalValue(s[:n], n)
	}
	switch {
	case HasPrefixFold(s, "infinity"):
		return math.Inf(1), 8
	case HasPrefixFold(s, "inf"):
		return math.Inf(1), 3
	case HasPrefixFold(s, "nan("):
		end := 4 + Span(s[4:], func(c byte) bool { return IsAlphanumeric(c) || c == '_' })
		if strings.HasPrefix(s[end:], ")") {
			return math.NaN(), end + 1
		}
		return math.NaN(), 3
	case HasPrefixFold(s, "nan"):
		return math.NaN(), 3
	}
	return 0, 0
}

func literalValue(literal string, length int) (float64, int) {
	f, err := strconv.ParseFloat(literal, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, 0
	}
	return f, length
}

// literalLength measures digits with an optional point and exponent at the start of s.
func literalLength(s string, digit func(byte) bool, exponentMark byte) (n int, hasExponent bool) {
	n = Span(s, digit)
	digits := n
	if n < len(s) && s[n] == '.' {
		digits += Span(s[n+1:], digit)
		n = digits + 1
	}
	if digits == 0 {
		return 0, false
	}
	if n == len(s) || s[n]|0x20 != exponentMark {
		return n, false
	}
	at := n + 1
	if at < len(s) && (s[at] == '-' || s[at] == '+') {
		at++
	}
	if exponent := Span(s[at:], IsDigit); exponent > 0 {
		return at + exponent, true
	}
	return n, false
}

// Truncate truncates as a C cast does on x86-64, where whatever does not fit becomes the lowest value.
func Truncate(f float64) int64 {
	if f >= -(1<<63) && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// ToUint64 is the same for an unsigned cast.
func ToUint64(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(Truncate(f-(1<<63))) ^ 1<<63
	}
	return uint64(Truncate(f))
}

// ToInt32 is the same for a cast to int.
func ToInt32(f float64) int32 {
	if f > math.MinInt32 && f < math.MaxInt32+1 {
		return int32(f)
	}
	return math.MinInt32
}
