package lualib

import (
	"math"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

// Characters with a short escape in JSON, and the letters that stand for them.
const (
	escapedChars  = "\"\\/\b\f\n\r\t"
	escapeLetters = `"\/bfnrt`
)

// maxJSONDepth applies whatever the settings say. Redis's stack gives out at about this depth.
const maxJSONDepth = maxStackSlots

type jsonEncoder struct {
	L *lua.State
	lua.Buffer
	*jsonSettings
}

func (s *jsonSettings) encode(L *lua.State) int {
	if L.Top() != 1 {
		L.ArgumentError(1, "expected 1 argument")
	}
	e := jsonEncoder{L, L.NewBuffer(), s}
	e.value(L.Arg(1), 0)
	return L.Return(e.Finish())
}

func (e *jsonEncoder) refuse(kind lua.Type, reason string) {
	e.L.Raise("Cannot serialise %s: %s", kind, reason)
}

func (e *jsonEncoder) value(value lua.Value, depth int) {
	e.L.Poll()
	switch value.Type() {
	case lua.StringType:
		e.string(value.Text())
	case lua.NumberType:
		e.number(value.Float())
	case lua.BooleanType:
		e.Add(strconv.FormatBool(value.IsTrue()))
	case lua.TableType:
		e.table(value.Table(), depth+1)
	case lua.NilType, lua.UserdataType:
		e.Add("null")
	default:
		e.refuse(value.Type(), "type not supported")
	}
}

func (e *jsonEncoder) string(s string) {
	const hex = "0123456789abcdef"
	e.AddByte('"')
	for {
		plain := libc.Span(s, func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' && c != '/' && c != 0x7f })
		e.Add(s[:plain])
		if plain == len(s) {
			break
		}
		c := s[plain]
		s = s[plain+1:]
		e.AddByte('\\')
		if i := strings.IndexByte(escapedChars, c); i >= 0 {
			e.AddByte(escapeLetters[i])
		} else {
			e.Add("u00")
			e.AddByte(hex[c>>4])
			e.AddByte(hex[c&0xf])
		}
	}
	e.AddByte('"')
}

func (e *jsonEncoder) number(f float64) {
	text, invalid := libc.NonFiniteText(f)
	switch {
	case !invalid && e.precision == 14:
		e.AddNumber(f)
	case !invalid:
		text = strconv.FormatFloat(f, 'g', e.precision, 64)
	case e.encodeInvalid == off:
		e.refuse(lua.NumberType, "must not be NaN or Inf")
	case e.encodeInvalid == asNull:
		text = "null"
	case math.IsNaN(f):
		text = "nan"
	}
	e.Add(text)
}

func (e *jsonEncoder) table(t *lua.Table, depth int) {
	if depth > min(e.encodeDepth, maxJSONDepth) {
		e.L.Raise("Cannot serialise, excessive nesting (%d)", depth)
	}
	if length, isArray := e.arrayLength(t); isArray {
		e.array(t, length, depth)
	} else {
		e.object(t, depth)
	}
}

func (e *jsonEncoder) arrayLength(t *lua.Table) (length int, isArray bool) {
	if e.L.Metamethod(t.Value(), arrayMark).IsTrue() {
		return t.Len(), true
	}
	count, highest, onlyIndexes := shape(e.L, t)
	if !onlyIndexes || count == 0 || highest > math.MaxInt32 {
		return 0, false
	}
	length = int(highest)
	if e.sparseRatio > 0 && length > count*e.sparseRatio && length > e.sparseSafe {
		if e.sparseAsObject == off {
			e.refuse(lua.TableType, "excessively sparse array")
		}
		return 0, false
	}
	return length, true
}

func (e *jsonEncoder) array(t *lua.Table, length, depth int) {
	e.AddByte('[')
	for i := range length {
		if i > 0 {
			e.AddByte(',')
		}
		e.value(t.Item(i+1), depth)
	}
	e.AddByte(']')
}

func (e *jsonEncoder) object(t *lua.Table, depth int) {
	e.AddByte('{')
	separator := ""
	for key, value := range t.All() {
		e.Add(separator)
		separator = ","
		switch key.Type() {
		case lua.StringType:
			e.string(key.Text())
		case lua.NumberType:
			e.AddByte('"')
			e.number(key.Float())
			e.AddByte('"')
		default:
			e.refuse(key.Type(), "table key must be a number or string")
		}
		e.AddByte(':')
		e.value(value, depth)
	}
	e.AddByte('}')
}
