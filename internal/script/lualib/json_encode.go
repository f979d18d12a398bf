package lualib

import (
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/tables"
)

// Characters with a short escape in JSON, and the letters that stand for them.
const (
	escapedChars  = "\"\\/\b\f\n\r\t"
	escapeLetters = `"\/bfnrt`
)

// maxJSONDepth applies whatever the settings say. Redis's stack gives out at about this depth.
const maxJSONDepth = maxStackSlots

type jsonEncoder struct {
	output
	*jsonSettings
}

func (s *jsonSettings) encode(L *lua.LState) int {
	if L.GetTop() != 1 {
		ArgumentError(L, 1, "expected 1 argument")
	}
	e := jsonEncoder{newOutput(L), s}
	e.value(L.Get(1), 0)
	return returnString(L, e.finish())
}

func (e *jsonEncoder) refuse(kind lua.LValueType, reason string) {
	raise(e.L, "Cannot serialise %s: %s", kind, reason)
}

func (e *jsonEncoder) value(value lua.LValue, depth int) {
	switch value := value.(type) {
	case lua.LString:
		e.string(string(value))
	case lua.LNumber:
		e.number(float64(value))
	case lua.LBool:
		e.add(value.String())
	case *lua.LTable:
		e.table(value, depth+1)
	default:
		if value != lua.LNil && !IsNull(value) {
			e.refuse(value.Type(), "type not supported")
		}
		e.add("null")
	}
}

func (e *jsonEncoder) string(s string) {
	const hex = "0123456789abcdef"
	e.addByte('"')
	for {
		plain := span(s, func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' && c != '/' && c != 0x7f })
		e.add(s[:plain])
		if plain == len(s) {
			break
		}
		c := s[plain]
		s = s[plain+1:]
		e.addByte('\\')
		if i := strings.IndexByte(escapedChars, c); i >= 0 {
			e.addByte(escapeLetters[i])
		} else {
			e.add("u00")
			e.addByte(hex[c>>4])
			e.addByte(hex[c&0xf])
		}
	}
	e.addByte('"')
}

func (e *jsonEncoder) number(f float64) {
	text, invalid := nonFiniteText(f)
	switch {
	case !invalid && e.precision == 14:
		text = NumberText(f)
	case !invalid:
		text = strconv.FormatFloat(f, 'g', e.precision, 64)
	case e.encodeInvalid == off:
		e.refuse(lua.LTNumber, "must not be NaN or Inf")
	case e.encodeInvalid == asNull:
		text = "null"
	case math.IsNaN(f):
		text = "nan"
	}
	e.add(text)
}

func (e *jsonEncoder) table(t *lua.LTable, depth int) {
	if depth > min(e.encodeDepth, maxJSONDepth) {
		raise(e.L, "Cannot serialise, excessive nesting (%d)", depth)
	}
	if length, isArray := e.arrayLength(t); isArray {
		e.array(t, length, depth)
	} else {
		e.object(t, depth)
	}
}

func (e *jsonEncoder) arrayLength(t *lua.LTable) (length int, isArray bool) {
	if lua.LVAsBool(e.L.GetMetaField(t, arrayMark)) {
		return tables.Length(t), true
	}
	count, highest, onlyIndexes := shape(&e.meter, t)
	if !onlyIndexes || count == 0 || highest > math.MaxInt32 {
		return 0, false
	}
	length = int(highest)
	if e.sparseRatio > 0 && length > count*e.sparseRatio && length > e.sparseSafe {
		if e.sparseAsObject == off {
			e.refuse(lua.LTTable, "excessively sparse array")
		}
		return 0, false
	}
	return length, true
}

func (e *jsonEncoder) array(t *lua.LTable, length, depth int) {
	e.addByte('[')
	for i := range length {
		if i > 0 {
			e.addByte(',')
		}
		e.value(tables.Item(t, i+1), depth)
	}
	e.addByte(']')
}

func (e *jsonEncoder) object(t *lua.LTable, depth int) {
	e.addByte('{')
	separator := ""
	for key, value := range entries(t) {
		e.add(separator)
		separator = ","
		switch key := key.(type) {
		case lua.LString:
			e.string(string(key))
		case lua.LNumber:
			e.addByte('"')
			e.number(float64(key))
			e.addByte('"')
		default:
			e.refuse(key.Type(), "table key must be a number or string")
		}
		e.addByte(':')
		e.value(value, depth)
	}
	e.addByte('}')
}
