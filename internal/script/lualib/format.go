package lualib

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// conversion is one % directive of C's printf.
type conversion struct {
	flags     string
	width     int
	precision int // negative when absent
	verb      byte
}

func stringFormat(L *lua.LState) int {
	format, out := StringArg(L, 1), newOutput(L)
	for arg := 2; ; {
		literal, rest, found := strings.Cut(format, "%")
		out.add(literal)
		if !found {
			return returnString(L, out.finish())
		}
		format, found = strings.CutPrefix(rest, "%")
		if found {
			out.addByte('%')
			continue
		}
		if arg > L.GetTop() {
			ArgumentError(L, arg, "no value")
		}
		var c conversion
		c, format = cutConversion(L, format)
		c.write(&out, arg)
		arg++
	}
}

func cutConversion(L *lua.LState, format string) (c conversion, rest string) {
	const flags = "-+ #0"
	rest = strings.TrimLeft(format, flags)
	c.flags = format[:len(format)-len(rest)]
	if len(c.flags) > len(flags) {
		raise(L, "invalid format (repeated flags)")
	}
	cutNumber := func() (n int) {
		digits := span(rest, isDigit)
		if digits > 2 {
			raise(L, "invalid format (width or precision too long)")
		}
		for _, digit := range rest[:digits] {
			n = n*10 + int(digit-'0')
		}
		rest = rest[digits:]
		return n
	}
	c.width, c.precision = cutNumber(), -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		c.precision = cutNumber()
	}
	if rest != "" {
		c.verb, rest = rest[0], rest[1:]
	}
	return c, rest
}

func (c conversion) has(flag byte) bool { return strings.IndexByte(c.flags, flag) >= 0 }

func (c conversion) write(out *output, arg int) {
	L := out.L
	switch c.verb {
	case 'd', 'i':
		n := longArg(L, arg)
		c.writeInteger(out, c.sign(n < 0), strings.TrimPrefix(strconv.FormatInt(n, 10), "-"))
	case 'u':
		c.writeInteger(out, "", strconv.FormatUint(toUint64(numberArg(L, arg)), 10))
	case 'o':
		c.writeInteger(out, "", strconv.FormatUint(toUint64(numberArg(L, arg)), 8))
	case 'x', 'X':
		n, prefix := toUint64(numberArg(L, arg)), ""
		if c.has('#') && n != 0 {
			prefix = c.inCase("0x")
		}
		c.writeInteger(out, prefix, c.inCase(strconv.FormatUint(n, 16)))
	case 'e', 'E', 'f', 'g', 'G':
		c.writeFloat(out, numberArg(L, arg))
	case 'c':
		c.writeChar(out, numberArg(L, arg))
	case 's':
		c.writeString(out, StringArg(L, arg))
	case 'q':
		writeQuoted(out, StringArg(L, arg))
	default:
		raise(L, "invalid option '%%%s' to 'format'", cString(string([]byte{c.verb})))
	}
}

func (c conversion) inCase(text string) string {
	if isUpper(c.verb) {
		return strings.ToUpper(text)
	}
	return text
}

func (c conversion) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case c.has('+'):
		return "+"
	case c.has(' '):
		return " "
	}
	return ""
}

// pad fills the width. Zeros, where they are allowed, go between the prefix and the body.
func (c conversion) pad(out *output, prefix, body string, zerosAllowed bool) {
	var before, zeros, after int
	switch missing := c.width - len(prefix) - len(body); {
	case c.has('-'):
		after = missing
	case c.has('0') && zerosAllowed:
		zeros = missing
	default:
		before = missing
	}
	out.repeat(' ', before)
	out.add(prefix)
	out.repeat('0', zeros)
	out.add(body)
	out.repeat(' ', after)
}

func (c conversion) writeInteger(out *output, prefix, digits string) {
	if c.precision == 0 && digits == "0" {
		digits = ""
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if c.verb == 'o' && c.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	c.pad(out, prefix, digits, c.precision < 0)
}

func (c conversion) writeFloat(out *output, f float64) {
	body, nonFinite := nonFiniteText(math.Abs(f))
	if !nonFinite {
		body = c.floatDigits(math.Abs(f))
	}
	c.pad(out, c.sign(math.Signbit(f)), c.inCase(body), !nonFinite)
}

func (c conversion) floatDigits(f float64) string {
	verb, precision := c.verb|0x20, c.precision
	if precision < 0 {
		precision = 6
	}
	if !c.has('#') {
		return strconv.FormatFloat(f, verb, precision, 64)
	}
	// The # flag keeps the point, and the trailing zeros that %g drops.
	if verb == 'g' {
		verb, precision = 'e', max(precision-1, 0)
		_, exponentText, _ := strings.Cut(strconv.FormatFloat(f, verb, precision, 64), "e")
		if exponent, _ := strconv.Atoi(exponentText); -4 <= exponent && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	text := strconv.FormatFloat(f, verb, precision, 64)
	if precision == 0 {
		whole := span(text, isDigit)
		return text[:whole] + "." + text[whole:]
	}
	return text
}

// writeChar ends at a zero byte, since Lua 5.1 measures what printf wrote as a C string.
func (c conversion) writeChar(out *output, code float64) {
	if char := byte(toInt32(code)); char != 0 {
		c.pad(out, "", string([]byte{char}), false)
	} else if !c.has('-') {
		out.repeat(' ', c.width-1)
	}
}

// writeString ends at a zero byte too, except for the long strings that Lua keeps away from printf.
func (c conversion) writeString(out *output, s string) {
	if c.precision >= 0 {
		s = cString(s[:min(len(s), c.precision)])
	} else if len(s) < 100 {
		s = cString(s)
	}
	c.pad(out, "", s, false)
}

func writeQuoted(out *output, s string) {
	out.addByte('"')
	for i := range len(s) {
		switch c := s[i]; c {
		case 0:
			out.add(`\000`)
		case '\r':
			out.add(`\r`)
		case '"', '\\', '\n':
			out.addByte('\\')
			fallthrough
		default:
			out.addByte(c)
		}
	}
	out.addByte('"')
}
