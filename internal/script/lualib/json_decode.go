package lualib

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

// Kinds of token, named as cjson's errors name them. A faulty token's kind describes the fault.
const (
	tokenObjectBegin = "T_OBJ_BEGIN"
	tokenObjectEnd   = "T_OBJ_END"
	tokenArrayBegin  = "T_ARR_BEGIN"
	tokenArrayEnd    = "T_ARR_END"
	tokenColon       = "T_COLON"
	tokenComma       = "T_COMMA"
	tokenString      = "T_STRING"
	tokenNumber      = "T_NUMBER"
	tokenBoolean     = "T_BOOLEAN"
	tokenNull        = "T_NULL"
	tokenEnd         = "T_END"
)

type jsonToken struct {
	kind   string
	offset int
	value  lua.Value // nil unless the token is a whole value
}

type jsonDecoder struct {
	L *lua.State
	*jsonSettings
	arrayMeta *lua.Table // made on first use, so that no two scripts share one
	text      string
	at        int
}

func (s *jsonSettings) decode(L *lua.State) int {
	if L.Top() != 1 {
		L.ArgumentError(1, "expected 1 argument")
	}
	text := L.StringArg(1)
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		L.Raise("JSON parser does not support UTF-16 or UTF-32")
	}
	d := jsonDecoder{L: L, jsonSettings: s, text: libc.UntilZero(text)}
	value := d.value(d.next(), 0)
	d.expect(d.next(), tokenEnd, "the end")
	return L.Return(value)
}

func (d *jsonDecoder) unexpected(token jsonToken, wanted string) {
	d.L.Raise("Expected %s but found %s at character %d", wanted, token.kind, token.offset+1)
}

func (d *jsonDecoder) expect(token jsonToken, kind, wanted string) {
	if token.kind != kind {
		d.unexpected(token, wanted)
	}
}

func (d *jsonDecoder) value(token jsonToken, depth int) lua.Value {
	if !token.value.IsNil() {
		return token.value
	}
	if token.kind != tokenObjectBegin && token.kind != tokenArrayBegin {
		d.unexpected(token, "value")
	}
	depth++
	if depth > min(d.decodeDepth, maxJSONDepth) {
		d.L.Raise("Found too many nested data structures (%d) at character %d", depth, d.at)
	}
	if token.kind == tokenObjectBegin {
		return d.object(depth)
	}
	return d.array(depth)
}

func (d *jsonDecoder) object(depth int) lua.Value {
	t, key := pushTable(d.L), d.next()
	if key.kind == tokenObjectEnd {
		return d.L.Pop()
	}
	for ; ; key = d.next() {
		d.expect(key, tokenString, "object key string")
		d.expect(d.next(), tokenColon, "colon")
		d.L.Set(t, key.value, d.value(d.next(), depth))
		after := d.next()
		if after.kind == tokenObjectEnd {
			return d.L.Pop()
		}
		d.expect(after, tokenComma, "comma or object end")
	}
}

func (d *jsonDecoder) array(depth int) lua.Value {
	t := pushTable(d.L)
	if d.markArrays == on {
		if d.arrayMeta == nil {
			d.arrayMeta = d.L.NewTable(0, 1)
			d.L.Set(d.arrayMeta, arrayMark, lua.True)
		}
		d.L.SetMetatable(t, d.arrayMeta)
	}
	token := d.next()
	if token.kind == tokenArrayEnd {
		return d.L.Pop()
	}
	for i := 1; ; i, token = i+1, d.next() {
		d.L.SetItem(t, i, d.value(token, depth))
		after := d.next()
		if after.kind == tokenArrayEnd {
			return d.L.Pop()
		}
		d.expect(after, tokenComma, "comma or array end")
	}
}

func (d *jsonDecoder) next() jsonToken {
	d.L.Poll()
	d.at += libc.Span(d.text[d.at:], func(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' })
	rest := d.text[d.at:]
	if rest == "" {
		return d.take(tokenEnd, 0, lua.Nil)
	}
	if i := strings.IndexByte("{}[]:,", rest[0]); i >= 0 {
		kinds := [...]string{tokenObjectBegin, tokenObjectEnd, tokenArrayBegin, tokenArrayEnd, tokenColon, tokenComma}
		return d.take(kinds[i], 1, lua.Nil)
	}
	switch {
	case rest[0] == '"':
		return d.string()
	case rest[0] == '-' || libc.IsDigit(rest[0]):
		return d.number(rest)
	case strings.HasPrefix(rest, "true"):
		return d.take(tokenBoolean, 4, lua.True)
	case strings.HasPrefix(rest, "false"):
		return d.take(tokenBoolean, 5, lua.False)
	case strings.HasPrefix(rest, "null"):
		return d.take(tokenNull, 4, lua.Null)
	case d.decodeInvalid == on && isInvalidNumber(rest):
		return d.number(rest)
	}
	return d.fault("invalid token")
}

func (d *jsonDecoder) take(kind string, length int, value lua.Value) jsonToken {
	d.at += length
	return jsonToken{kind: kind, offset: d.at - length, value: value}
}

func (d *jsonDecoder) fault(problem string) jsonToken { return d.take(problem, 0, lua.Nil) }

// isInvalidNumber recognizes the forms that strtod reads and cjson can be told to refuse.
func isInvalidNumber(s string) bool {
	if s[0] == '+' {
		return true
	}
	s = strings.TrimPrefix(s, "-")
	if len(s) > 1 && s[0] == '0' {
		return s[1]|0x20 == 'x' || libc.IsDigit(s[1])
	}
	return libc.HasPrefixFold(s, "inf") || libc.HasPrefixFold(s, "nan")
}

func (d *jsonDecoder) number(rest string) jsonToken {
	f, length := libc.NumberPrefix(rest)
	if length == 0 || d.decodeInvalid == off && isInvalidNumber(rest) {
		return d.fault("invalid number")
	}
	return d.take(tokenNumber, length, lua.Number(f))
}

func (d *jsonDecoder) string() jsonToken {
	start := d.at
	unescaped := d.L.NewBuffer()
	for d.at++; ; {
		d.L.Poll()
		plain := d.text[d.at:]
		plain = plain[:libc.Span(plain, func(c byte) bool { return c != '"' && c != '\\' })]
		d.at += len(plain)
		rest := d.text[d.at:]
		if rest == "" {
			return d.fault("unexpected end of string")
		}
		if rest[0] == '"' {
			d.at++
			unescaped.Add(plain)
			return jsonToken{kind: tokenString, offset: start, value: unescaped.Finish()}
		}
		char, length := unescape(rest)
		if length == 0 && strings.HasPrefix(rest, `\u`) {
			return d.fault("invalid unicode escape code")
		} else if length == 0 {
			return d.fault("invalid escape code")
		}
		unescaped.Add(plain)
		unescaped.Add(string(char))
		d.at += length
	}
}

// unescape reads the escape at the start of s. The length is 0 if it is not valid.
func unescape(s string) (char rune, length int) {
	if len(s) > 1 {
		if i := strings.IndexByte(escapeLetters, s[1]); i >= 0 {
			return rune(escapedChars[i]), 2
		}
	}
	char, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if !utf16.IsSurrogate(char) {
		return char, 6
	}
	low, _ := codeUnit(s[6:])
	char = utf16.DecodeRune(char, low)
	if char == utf8.RuneError {
		return 0, 0
	}
	return char, 12
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(unit), err == nil
}
