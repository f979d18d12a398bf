package lualib

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/util/number"
)

// NumberText is the text that Lua 5.1 makes of a number: C's "%.14g".
func NumberText(f float64) string {
	if isShortInteger(f) {
		return strconv.FormatInt(int64(f), 10)
	}
	if text, ok := nonFiniteText(f); ok {
		return text
	}
	return strconv.FormatFloat(f, 'g', 14, 64)
}

// isShortInteger reports whether "%.14g" prints f as "%d" would. It does not for negative zero.
func isShortInteger(f float64) bool {
	return f > -1e14 && f < 1e14 && f == float64(int64(f)) && (f != 0 || !math.Signbit(f))
}

func nonFiniteText(f float64) (string, bool) {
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
	// Most are plain integers, which convert exactly as strtod would round them.
	if n, ok := number.ParseInt([]byte(s[:min(len(s), 21)])); ok {
		return float64(n), true
	}
	s = cString(s)
	s = s[span(s, isSpace):]
	f, n := numberPrefix(s)
	if n == 0 || n+span(s[n:], isSpace) != len(s) {
		return 0, false
	}
	return f, true
}

// numberPrefix is strtod: it returns the longest number that s starts with, and its length or 0.
func numberPrefix(s string) (float64, int) {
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
	if hasPrefixFold(s, "0x") {
		if n, hasExponent := literalLength(s[2:], isHexDigit, 'p'); n > 0 {
			literal := s[:2+n]
			if !hasExponent {
				literal += "p0"
			}
			return literalValue(literal, 2+n)
		}
	}
	if n, _ := literalLength(s, isDigit, 'e'); n > 0 {
		return literalValue(s[:n], n)
	}
	switch {
	case hasPrefixFold(s, "infinity"):
		return math.Inf(1), 8
	case hasPrefixFold(s, "inf"):
		return math.Inf(1), 3
	case hasPrefixFold(s, "nan("):
		end := 4 + span(s[4:], func(c byte) bool { return isAlphanumeric(c) || c == '_' })
		if strings.HasPrefix(s[end:], ")") {
			return math.NaN(), end + 1
		}
		return math.NaN(), 3
	case hasPrefixFold(s, "nan"):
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
	n = span(s, digit)
	digits := n
	if n < len(s) && s[n] == '.' {
		digits += span(s[n+1:], digit)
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
	if exponent := span(s[at:], isDigit); exponent > 0 {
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

// toUint64 is the same for an unsigned cast.
func toUint64(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(Truncate(f-(1<<63))) ^ 1<<63
	}
	return uint64(Truncate(f))
}

// toInt32 is the same for a cast to int.
func toInt32(f float64) int32 {
	if f > math.MinInt32 && f < math.MaxInt32+1 {
		return int32(f)
	}
	return math.MinInt32
}
