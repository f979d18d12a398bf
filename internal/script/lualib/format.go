package lualib

import (
	"math"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

// conversion is one % directive of C's printf.
type conversion struct {
	flags     string
	width     int
	precision int // negative when absent
	verb      byte
}

func stringFormat(L *lua.State) int {
	format, out := L.StringArg(1), L.NewBuffer()
	for arg := 2; ; {
		literal, rest, found := strings.Cut(format, "%")
		out.Add(literal)
		if !found {
			return L.Return(out.Finish())
		}
		format, found = strings.CutPrefix(rest, "%")
		if found {
			out.AddByte('%')
			continue
		}
		if arg > L.Top() {
			L.ArgumentError(arg, "no value")
		}
		var c conversion
		c, format = cutConversion(L, format)
		c.write(L, out, arg)
		arg++
	}
}

func cutConversion(L *lua.State, format string) (c conversion, rest string) {
	const flags = "-+ #0"
	rest = strings.TrimLeft(format, flags)
	c.flags = format[:len(format)-len(rest)]
	if len(c.flags) > len(flags) {
		L.Raise("invalid format (repeated flags)")
	}
	cutNumber := func() (n int) {
		digits := libc.Span(rest, libc.IsDigit)
		if digits > 2 {
			L.Raise("invalid format (width or precision too long)")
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

func (c conversion) write(L *lua.State, out lua.Buffer, arg int) {
	var digits [24]byte
	switch c.verb {
	case 'd', 'i':
		n := L.LongArg(arg)
		c.writeInteger(out, c.sign(n < 0), strings.TrimPrefix(string(strconv.AppendInt(digits[:0], n, 10)), "-"))
	case 'u':
		c.writeInteger(out, "", string(strconv.AppendUint(digits[:0], libc.ToUint64(L.NumberArg(arg)), 10)))
	case 'o':
		c.writeInteger(out, "", string(strconv.AppendUint(digits[:0], libc.ToUint64(L.NumberArg(arg)), 8)))
	case 'x', 'X':
		n, prefix := libc.ToUint64(L.NumberArg(arg)), ""
		if c.has('#') && n != 0 {
			prefix = c.inCase("0x")
		}
		c.writeInteger(out, prefix, c.inCase(string(strconv.AppendUint(digits[:0], n, 16))))
	case 'e', 'E', 'f', 'g', 'G':
		c.writeFloat(out, L.NumberArg(arg))
	case 'c':
		c.writeChar(out, L.NumberArg(arg))
	case 's':
		c.writeString(out, L.StringArg(arg))
	case 'q':
		writeQuoted(out, L.StringArg(arg))
	default:
		L.Raise("invalid option '%%%s' to 'format'", libc.UntilZero(string([]byte{c.verb})))
	}
}

func (c conversion) inCase(text string) string {
	if libc.IsUpper(c.verb) {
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
func (c conversion) pad(out lua.Buffer, prefix, body string, zerosAllowed bool) {
	var before, zeros, after int
	switch missing := c.width - len(prefix) - len(body); {
	case c.has('-'):
		after = missing
	case c.has('0') && zerosAllowed:
		zeros = missing
	default:
		before = missing
	}
	repeat(out, ' ', before)
	out.Add(prefix)
	repeat(out, '0', zeros)
	out.Add(body)
	repeat(out, ' ', after)
}

func (c conversion) writeInteger(out lua.Buffer, prefix, digits string) {
	if c.precision == 0 && digits == "0" {
		digits = ""
	}
	digits = strings.Repeat("0", max(c.precision-len(digits), 0)) + digits
	if c.verb == 'o' && c.has('#') && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	c.pad(out, prefix, digits, c.precision < 0)
}

func (c conversion) writeFloat(out lua.Buffer, f float64) {
	body, nonFinite := libc.NonFiniteText(math.Abs(f))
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
		whole := libc.Span(text, libc.IsDigit)
		return text[:whole] + "." + text[whole:]
	}
	return text
}

// writeChar ends at a zero byte, since Lua 5.1 measures what printf wrote as a C string.
func (c conversion) writeChar(out lua.Buffer, code float64) {
	if char := byte(libc.ToInt32(code)); char != 0 {
		c.pad(out, "", string([]byte{char}), false)
	} else if !c.has('-') {
		repeat(out, ' ', c.width-1)
	}
}

// writeString ends at a zero byte too, except for the long strings that Lua keeps away from printf.
func (c conversion) writeString(out lua.Buffer, s string) {
	if c.precision >= 0 {
		s = libc.UntilZero(s[:min(len(s), c.precision)])
	} else if len(s) < 100 {
		s = libc.UntilZero(s)
	}
	c.pad(out, "", s, false)
}

func writeQuoted(out lua.Buffer, s string) {
	out.AddByte('"')
	for i := range len(s) {
		switch c := s[i]; c {
		case 0:
			out.Add(`\000`)
		case '\r':
			out.Add(`\r`)
		case '"', '\\', '\n':
			out.AddByte('\\')
			fallthrough
		default:
			out.AddByte(c)
		}
	}
	out.AddByte('"')
}
