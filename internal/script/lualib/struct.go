package lualib

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxIntegerSize  = 32
	nativeAlignment = 8
)

// layout reads a format of the struct library, with the sizes of a 64-bit little-endian machine.
type layout struct {
	meter
	format    string
	bigEndian bool
	alignment int

	// The current field.
	kind byte
	size int
}

func newLayout(L *lua.LState) layout {
	return layout{meter: meter{L: L}, format: cString(StringArg(L, 1)), alignment: 1}
}

// next moves to the next field, applying the options on the way.
func (l *layout) next() bool {
	for l.format != "" {
		l.spend(1)
		l.kind, l.format = l.format[0], l.format[1:]
		switch l.kind {
		case ' ':
		case '<', '>':
			l.bigEndian = l.kind == '>'
		case '!':
			l.alignment = l.count(nativeAlignment)
			if l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
				raise(l.L, "alignment %d is not a power of 2", l.alignment)
			}
		default:
			l.size = l.fieldSize()
			return true
		}
	}
	return false
}

func (l *layout) fieldSize() int {
	switch l.kind {
	case 'b', 'B', 'x':
		return 1
	case 'h', 'H':
		return 2
	case 'f':
		return 4
	case 'l', 'L', 'T', 'd':
		return 8
	case 'c':
		return l.count(1)
	case 'i', 'I':
		size := l.count(4)
		if size > maxIntegerSize {
			raise(l.L, "integral size %d is larger than limit of %d", size, maxIntegerSize)
		}
		return size
	case 's':
	default:
		ArgumentError(l.L, 1, "invalid format option '"+string([]byte{l.kind})+"'")
	}
	return 0
}

// count reads the number that may follow an option.
func (l *layout) count(otherwise int) int {
	digits := span(l.format, isDigit)
	if digits == 0 {
		return otherwise
	}
	n, err := strconv.ParseInt(l.format[:digits], 10, 32)
	if err != nil {
		raise(l.L, "integral size overflow")
	}
	l.format = l.format[digits:]
	return int(n)
}

// padding is how many bytes go before the current field at an offset.
func (l *layout) padding(offset int) int {
	if l.size == 0 || l.kind == 'c' {
		return 0
	}
	mask := min(l.size, l.alignment) - 1
	return (mask + 1 - offset&mask) & mask
}

func structSize(L *lua.LState) int {
	l, size := newLayout(L), 0
	for l.next() {
		if l.kind == 's' {
			ArgumentError(L, 1, "option 's' has no fixed size")
		} else if l.kind == 'c' && l.size == 0 {
			ArgumentError(L, 1, "option 'c0' has no fixed size")
		}
		size += l.padding(size) + l.size
	}
	return returnNumber(L, size)
}

func structPack(L *lua.LState) int {
	l, out := newLayout(L), newOutput(L)
	L.Push(lua.LNil) // Redis reports a missing value as nil.
	for arg := 2; l.next(); {
		out.repeat(0, l.padding(len(out.bytes)))
		if l.kind == 'x' {
			out.addByte(0)
			continue
		}
		l.pack(&out, arg)
		arg++
	}
	return returnString(L, out.finish())
}

func (l *layout) pack(out *output, arg int) {
	switch l.kind {
	case 's':
		out.add(StringArg(l.L, arg))
		out.addByte(0)
	case 'c':
		s := StringArg(l.L, arg)
		if len(s) < l.size {
			ArgumentError(l.L, arg+1, "string too short") // Redis names the argument after it.
		} else if l.size > 0 {
			s = s[:l.size]
		}
		out.add(s)
	case 'f':
		out.addInteger(uint64(math.Float32bits(float32(numberArg(l.L, arg)))), l.size, l.bigEndian)
	case 'd':
		out.addInteger(math.Float64bits(numberArg(l.L, arg)), l.size, l.bigEndian)
	default:
		out.addInteger(toUint64(numberArg(l.L, arg)), l.size, l.bigEndian)
	}
}

func structUnpack(L *lua.LState) int {
	l, data, start := newLayout(L), StringArg(L, 2), Optional(L, 3, longArg, 1)
	if start == 0 {
		ArgumentError(L, 3, "offset must be 1 or greater")
	}
	if start < 0 || start > int64(len(data))+1 {
		if l.format != "" {
			ArgumentError(L, 2, "data string too short")
		}
		return returnNumber(L, float64(start))
	}
	at, args := int(start-1), L.GetTop()
	for l.next() {
		at += l.padding(at)
		if l.kind == 'c' && l.size == 0 {
			l.size = popSize(L, args)
		}
		if l.size > len(data)-at {
			ArgumentError(L, 2, "data string too short")
		}
		if L.GetTop()+2 > maxStackSlots {
			raise(L, "stack overflow (too many results)")
		}
		at += l.unpack(data[at:])
	}
	returnNumber(L, at+1)
	return L.GetTop() - args
}

// popSize takes the latest result as the length of a c0 field.
func popSize(L *lua.LState, args int) int {
	size, ok := ToNumber(L.Get(-1))
	if !ok || L.GetTop() == args {
		raise(L, "format 'c0' needs a previous size")
	}
	L.Pop(1)
	return int(min(toUint64(size), math.MaxInt32))
}

// unpack pushes the field at the start of data, and returns its length.
func (l *layout) unpack(data string) int {
	switch l.kind {
	case 'x':
	case 'c':
		returnString(l.L, data[:l.size])
	case 's':
		s, _, terminated := strings.Cut(data, "\x00")
		if !terminated {
			raise(l.L, "unfinished string in data")
		}
		returnString(l.L, s)
		return len(s) + 1
	case 'f', 'd':
		returnNumber(l.L, floatFromBits(readInteger(data[:l.size], l.bigEndian), l.size))
	case 'b', 'h', 'i', 'l':
		returnNumber(l.L, float64(signExtend(readInteger(data[:l.size], l.bigEndian), l.size)))
	default:
		returnNumber(l.L, float64(readInteger(data[:l.size], l.bigEndian)))
	}
	return l.size
}

// readInteger returns the low 64 bits of an unsigned integer.
func readInteger(data string, bigEndian bool) (value uint64) {
	for i := range len(data) {
		if !bigEndian {
			i = len(data) - 1 - i
		}
		value = value<<8 | uint64(data[i])
	}
	return value
}

func signExtend(value uint64, size int) int64 {
	unused := 8 * max(8-size, 0)
	return int64(value<<unused) >> unused
}

func floatFromBits(bits uint64, size int) float64 {
	if size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}
