package lualib

import (
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/cellserver/cellserver/internal/script/tables"
)

// searchArgs reads the subject, pattern and starting offset of find and match.
func searchArgs(L *lua.LState) (subject, pattern string, start int) {
	subject, pattern = StringArg(L, 1), StringArg(L, 2)
	position := fromStart(subject, Optional(L, 3, longArg, 1))
	return subject, pattern, int(min(max(position-1, 0), int64(len(subject))))
}

func stringFind(L *lua.LState) int {
	subject, pattern, from := searchArgs(L)
	if lua.LVAsBool(L.Get(4)) || !strings.ContainsAny(cString(pattern), "^$*+?.([%-") {
		if at := strings.Index(subject[from:], pattern); at >= 0 {
			return returnNumber(L, from+at+1) + returnNumber(L, from+at+len(pattern))
		}
	} else if m := newMatcher(L, subject, pattern); m.search(from) {
		return returnNumber(L, m.start+1) + returnNumber(L, m.end) + m.pushCaptures(m.captured)
	}
	L.Push(lua.LNil)
	return 1
}

func stringMatch(L *lua.LState) int {
	subject, pattern, from := searchArgs(L)
	if m := newMatcher(L, subject, pattern); m.search(from) {
		return m.pushResults()
	}
	L.Push(lua.LNil)
	return 1
}

func stringGmatch(L *lua.LState) int {
	subject, pattern, from := StringArg(L, 1), cString(StringArg(L, 2)), 0
	L.Push(L.NewFunction(func(L *lua.LState) int {
		// A leading ^ is an ordinary character here.
		m := matcher{meter: meter{L: L}, subject: subject, pattern: pattern}
		if !m.search(from) {
			return 0
		}
		from = max(m.end, m.start+1)
		return m.pushResults()
	}))
	return 1
}

func stringGsub(L *lua.LState) int {
	subject, pattern, replacement := StringArg(L, 1), StringArg(L, 2), L.Get(3)
	limit := Optional(L, 4, IntArg, len(subject)+1)
	if template, ok := ToText(replacement); ok {
		replacement = lua.LString(template)
	} else if kind := replacement.Type(); kind != lua.LTFunction && kind != lua.LTTable {
		ArgumentError(L, 3, "string/function/table expected")
	}
	m, out := newMatcher(L, subject, pattern), newOutput(L)
	count, copied := 0, 0
	for from := 0; count < limit && m.search(from); from = max(m.end, m.start+1) {
		out.add(subject[copied:m.start])
		m.replace(&out, replacement)
		copied = m.end
		count++
		if m.anchored {
			break
		}
	}
	out.add(subject[copied:])
	return returnString(L, out.finish()) + returnNumber(L, count)
}

// replace writes what takes the place of the current match.
func (m *matcher) replace(out *output, replacement lua.LValue) {
	var value lua.LValue
	switch replacement := replacement.(type) {
	case lua.LString:
		m.expand(out, string(replacement))
		return
	case *lua.LTable:
		value = tables.Index(m.L, replacement, m.capture(0))
	default:
		m.L.Push(replacement)
		m.L.Call(m.pushResults(), 1)
		value = m.L.Get(-1)
		m.L.Pop(1)
	}
	text, ok := ToText(value)
	if lua.LVIsFalse(value) {
		text = m.matched()
	} else if !ok {
		raise(m.L, "invalid replacement value (a %s)", value.Type())
	}
	out.add(text)
}

func (m *matcher) expand(out *output, template string) {
	for {
		literal, rest, escaped := strings.Cut(template, "%")
		out.add(literal)
		switch {
		case !escaped:
			return
		case rest == "":
			out.addByte(0) // Lua 5.1 escapes the terminator of its C string.
			return
		case rest[0] == '0':
			out.add(m.matched())
		case isDigit(rest[0]):
			text, _ := ToText(m.capture(int(rest[0] - '1')))
			out.add(text)
		default:
			out.addByte(rest[0])
		}
		template = rest[1:]
	}
}

func (m *matcher) matched() string { return m.subject[m.start:m.end] }

// capture is the value of a capture. The whole match stands in when the pattern has none.
func (m *matcher) capture(i int) lua.LValue {
	if i >= m.captured {
		if i > 0 {
			raise(m.L, "invalid capture index")
		}
		return lua.LString(m.matched())
	}
	c := m.captures[i]
	switch c.end {
	case stillOpen:
		raise(m.L, "unfinished capture")
	case positionOnly:
		return lua.LNumber(c.start + 1)
	}
	return lua.LString(m.subject[c.start:c.end])
}

func (m *matcher) pushResults() int { return m.pushCaptures(max(m.captured, 1)) }

func (m *matcher) pushCaptures(count int) int {
	for i := range count {
		m.L.Push(m.capture(i))
	}
	return count
}
