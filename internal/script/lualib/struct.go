package lualib

import (
	"math"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

const (
	maxIntegerSize  = 32
	nativeAlignment = 8
)

// layout reads a format of the struct library, with the sizes of a 64-bit little-endian machine.
type layout struct {
	L         *lua.State
	format    string
	bigEndian bool
	alignment int
	// lenient takes an unknown letter or digit for an empty field, as Redis's struct.size does.
	lenient bool

	// The current field.
	kind byte
	size int
}

func newLayout(L *lua.State) layout {
	return layout{L: L, format: libc.UntilZero(L.StringArg(1)), alignment: 1}
}

// next moves to the next field, applying the options on the way.
func (l *layout) next() bool {
	for l.format != "" {
		l.L.Poll()
		l.kind, l.format = l.format[0], l.format[1:]
		switch l.kind {
		case ' ':
		case '<', '>':
			l.bigEndian = l.kind == '>'
		case '!':
			l.alignment = l.count(nativeAlignment)
			if l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
				l.L.Raise("alignment %d is not a power of 2", l.alignment)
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
			l.L.Raise("integral size %d is larger than limit of %d", size, maxIntegerSize)
		}
		return size
	case 's':
	default:
		if !l.lenient || !libc.IsAlphanumeric(l.kind) {
			l.L.ArgumentError(1, "invalid format option '"+string([]byte{l.kind})+"'")
		}
	}
	return 0
}

// count reads the number that may follow an option.
func (l *layout) count(otherwise int) int {
	digits := libc.Span(l.format, libc.IsDigit)
	if digits == 0 {
		return otherwise
	}
	n, err := strconv.ParseInt(l.format[:digits], 10, 32)
	if err != nil {
		l.L.Raise("integral size overflow")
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

func structSize(L *lua.State) int {
	l, size := newLayout(L), int64(0)
	l.lenient = true
	for l.next() {
		if l.kind == 's' {
			L.ArgumentError(1, "option 's' has no fixed size")
		} else if l.kind == 'c' && l.size == 0 {
			L.ArgumentError(1, "option 'c0' has no fixed size")
		}
		size += int64(l.padding(int(size))) + int64(l.size)
	}
	return returnNumber(L, float64(size))
}

func structPack(L *lua.State) int {
	l, out := newLayout(L), L.NewBuffer()
	L.Push(lua.Nil) // Redis reports a missing value as nil.
	for arg := 2; l.next(); {
		repeat(out, 0, l.padding(out.Len()))
		if l.kind == 'x' {
			out.AddByte(0)
			continue
		}
		l.pack(out, arg)
		arg++
	}
	return L.Return(out.Finish())
}

func (l *layout) pack(out lua.Buffer, arg int) {
	switch l.kind {
	case 's':
		out.Add(l.L.StringArg(arg))
		out.AddByte(0)
	case 'c':
		s := l.L.StringArg(arg)
		if len(s) < l.size {
			l.L.ArgumentError(arg+1, "string too short") // Redis names the argument after it.
		} else if l.size > 0 {
			s = s[:l.size]
		}
		out.Add(s)
	case 'f':
		addInteger(out, uint64(math.Float32bits(float32(l.L.NumberArg(arg)))), l.size, l.bigEndian)
	case 'd':
		addInteger(out, math.Float64bits(l.L.NumberArg(arg)), l.size, l.bigEndian)
	default:
		addInteger(out, libc.ToUint64(l.L.NumberArg(arg)), l.size, l.bigEndian)
	}
}

func structUnpack(L *lua.State) int {
	l, data, start := newLayout(L), L.StringArg(2), lua.Optional(L, 3, (*lua.State).LongArg, 1)
	if start == 0 {
		L.ArgumentError(3, "offset must be 1 or greater")
	}
	if start < 0 || start > int64(len(data))+1 {
		if l.format != "" {
			L.ArgumentError(2, "data string too short")
		}
		return returnNumber(L, float64(start))
	}
	at, args := int(start-1), L.Top()
	for l.next() {
		at += l.padding(at)
		if l.kind == 'c' && l.size == 0 {
			l.size = popSize(L, args)
		}
		if l.size > len(data)-at {
			L.ArgumentError(2, "data string too short")
		}
		if L.Top()+2 > maxStackSlots {
			L.Raise("stack overflow (too many results)")
		}
		at += l.unpack(data[at:])
	}
	returnNumber(L, at+1)
	return L.Top() - args
}

// popSize takes the latest result as the length of a c0 field.
func popSize(L *lua.State, args int) int {
	size, ok := L.Arg(L.Top()).ToNumber()
	if !ok || L.Top() == args {
		L.Raise("format 'c0' needs a previous size")
	}
	L.Pop()
	return int(min(libc.ToUint64(size), math.MaxInt32))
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
			l.L.Raise("unfinished string in data")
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
