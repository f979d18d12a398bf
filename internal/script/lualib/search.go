package lualib

import (
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

// searchArgs reads the subject, pattern and starting offset of find and match.
func searchArgs(L *lua.State) (subject, pattern string, start int) {
	subject, pattern = L.StringArg(1), L.StringArg(2)
	position := fromStart(subject, lua.Optional(L, 3, (*lua.State).LongArg, 1))
	return subject, pattern, int(min(max(position-1, 0), int64(len(subject))))
}

func stringFind(L *lua.State) int {
	subject, pattern, from := searchArgs(L)
	if L.Arg(4).IsTrue() || !strings.ContainsAny(libc.UntilZero(pattern), "^$*+?.([%-") {
		if at := strings.Index(subject[from:], pattern); at >= 0 {
			return returnNumber(L, from+at+1) + returnNumber(L, from+at+len(pattern))
		}
	} else if m := newMatcher(L, subject, pattern); m.search(from) {
		return returnNumber(L, m.start+1) + returnNumber(L, m.end) + m.pushCaptures(m.captured)
	}
	return L.Return(lua.Nil)
}

func stringMatch(L *lua.State) int {
	subject, pattern, from := searchArgs(L)
	if m := newMatcher(L, subject, pattern); m.search(from) {
		return m.pushResults()
	}
	return L.Return(lua.Nil)
}

func stringGmatch(L *lua.State) int {
	subject, pattern, from := L.StringArg(1), libc.UntilZero(L.StringArg(2)), 0
	return L.Return(L.NewFunction(func(L *lua.State) int {
		// A leading ^ is an ordinary character here.
		m := matcher{L: L, subject: subject, pattern: pattern}
		if !m.search(from) {
			return 0
		}
		from = max(m.end, m.start+1)
		return m.pushResults()
	}, L.Arg(1), L.Arg(2)))
}

func stringGsub(L *lua.State) int {
	subject, pattern, replacement := L.StringArg(1), L.StringArg(2), L.Arg(3)
	limit := lua.Optional(L, 4, (*lua.State).IntArg, len(subject)+1)
	replacement, isText := L.ToString(replacement)
	if !isText && !replacement.IsFunction() && !replacement.IsTable() {
		L.ArgumentError(3, "string/function/table expected")
	}
	m, out := newMatcher(L, subject, pattern), L.NewBuffer()
	count, copied := 0, 0
	for from := 0; count < limit && m.search(from); from = max(m.end, m.start+1) {
		out.Add(subject[copied:m.start])
		m.replace(out, replacement)
		copied = m.end
		count++
		if m.anchored {
			break
		}
	}
	out.Add(subject[copied:])
	return L.Return(out.Finish()) + returnNumber(L, count)
}

// replace writes what takes the place of the current match.
func (m *matcher) replace(out lua.Buffer, replacement lua.Value) {
	var value lua.Value
	switch {
	case replacement.IsString():
		m.expand(out, replacement.Text())
		return
	case replacement.IsTable():
		value = m.L.Index(replacement, m.capture(0))
	default:
		m.L.Push(replacement)
		m.L.Call(m.pushResults(), 1)
		value = m.L.Pop()
	}
	text, ok := m.L.ToText(value)
	if !value.IsTrue() {
		text = m.matched()
	} else if !ok {
		m.L.Raise("invalid replacement value (a %s)", value.Type())
	}
	out.Add(text)
}

func (m *matcher) expand(out lua.Buffer, template string) {
	for {
		m.L.Poll()
		literal, rest, escaped := strings.Cut(template, "%")
		out.Add(literal)
		switch {
		case !escaped:
			return
		case rest == "":
			out.AddByte(0) // Lua 5.1 escapes the terminator of its C string.
			return
		case rest[0] == '0':
			out.Add(m.matched())
		case libc.IsDigit(rest[0]):
			m.addCapture(out, int(rest[0]-'1'))
		default:
			out.AddByte(rest[0])
		}
		template = rest[1:]
	}
}

func (m *matcher) matched() string { return m.subject[m.start:m.end] }

// captureText returns what a capture holds, or else its position. The whole match stands in when the pattern has none.
func (m *matcher) captureText(i int) (text string, position int) {
	if i >= m.captured {
		if i > 0 {
			m.L.Raise("invalid capture index")
		}
		return m.matched(), 0
	}
	c := m.captures[i]
	switch c.end {
	case stillOpen:
		m.L.Raise("unfinished capture")
	case positionOnly:
		return "", c.start + 1
	}
	return m.subject[c.start:c.end], 0
}

func (m *matcher) capture(i int) lua.Value {
	text, position := m.captureText(i)
	if position > 0 {
		return lua.Int(position)
	}
	return m.L.NewString(text)
}

func (m *matcher) addCapture(out lua.Buffer, i int) {
	text, position := m.captureText(i)
	if position > 0 {
		out.AddNumber(float64(position))
	}
	out.Add(text)
}

func (m *matcher) pushResults() int { return m.pushCaptures(max(m.captured, 1)) }

func (m *matcher) pushCaptures(count int) int {
	for i := range count {
		m.L.Push(m.capture(i))
	}
	return count
}
