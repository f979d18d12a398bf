// Package number converts between numbers and text by Redis's rules, which
// are stricter than strconv's for integers and follow C's for floats.
package number

import "math"

// maxIntDigits is the most digits an int64 has. So many cannot overflow a uint64.
const maxIntDigits = 19

// ParseInt reads an integer written exactly as it would be printed: no plus
// sign, spaces or leading zeros, and no "-0".
func ParseInt(b []byte) (int64, bool) {
	negative := len(b) > 0 && b[0] == '-'
	if negative {
		b = b[1:]
	}
	if len(b) == 0 || len(b) > maxIntDigits {
		return 0, false
	}
	if b[0] == '0' {
		return 0, len(b) == 1 && !negative
	}
	var magnitude uint64
	for _, c := range b {
		digit := c - '0'
		if digit > 9 {
			return 0, false
		}
		magnitude = magnitude*10 + uint64(digit)
	}
	switch {
	case negative && magnitude <= -math.MinInt64:
		return -int64(magnitude), true
	case !negative && magnitude <= math.MaxInt64:
		return int64(magnitude), true
	}
	return 0, false
}
