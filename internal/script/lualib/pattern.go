package lualib

import (
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
	"github.com/cellserver/cellserver/internal/script/lua"
)

const (
	maxCaptures = 32
	// maxPatternDepth bounds the repetitions and captures that may be pending at once.
	maxPatternDepth = 20000

	noMatch = -1

	// Values of a capture's end.
	stillOpen    = -1
	positionOnly = -2
)

// matcher matches a Lua pattern by backtracking. The pattern is read as matching proceeds,
// because Lua reports a malformed part only when it gets there.
type matcher struct {
	L                *lua.State
	subject, pattern string
	anchored         bool

	start, end int // of the latest match
	captures   [maxCaptures]struct{ start, end int }
	captured   int
}

func newMatcher(L *lua.State, subject, pattern string) matcher {
	pattern, anchored := strings.CutPrefix(libc.UntilZero(pattern), "^")
	return matcher{L: L, subject: subject, pattern: pattern, anchored: anchored}
}

// search finds the first match that starts at or after an offset.
func (m *matcher) search(from int) bool {
	for m.start = from; m.start <= len(m.subject); m.start++ {
		m.captured = 0
		m.end = m.match(m.start, m.pattern, 0)
		if m.end != noMatch {
			return true
		}
		if m.anchored {
			break
		}
	}
	return false
}

// match returns where pattern ends when it is matched at an offset, or noMatch.
func (m *matcher) match(at int, pattern string, depth int) int {
	if depth > maxPatternDepth {
		m.L.Raise("pattern too complex")
	}
	for pattern != "" && at != noMatch {
		m.L.Poll()
		var escaped byte
		if len(pattern) > 1 && pattern[0] == '%' {
			escaped = pattern[1]
		}
		switch {
		case pattern[0] == '(':
			return m.openCapture(at, pattern[1:], depth+1)
		case pattern[0] == ')':
			return m.closeCapture(at, pattern[1:], depth+1)
		case pattern == "$":
			return onlyIf(at == len(m.subject), at)
		case escaped == 'b':
			at, pattern = m.balanced(at, pattern[2:])
		case escaped == 'f':
			at, pattern = m.frontier(at, pattern[2:])
		case libc.IsDigit(escaped):
			at, pattern = m.backReference(at, int(escaped)-'1'), pattern[2:]
		default:
			class, rest := m.cutClass(pattern)
			if rest != "" && isQuantifier(rest[0]) {
				return m.repetition(at, class, rest[0], rest[1:], depth+1)
			}
			at, pattern = onlyIf(m.accepts(class, at), at+1), rest
		}
	}
	return at
}

func isQuantifier(c byte) bool { return c == '*' || c == '+' || c == '-' || c == '?' }

func onlyIf(matches bool, end int) int {
	if matches {
		return end
	}
	return noMatch
}

// repetition tries each number of repeats that the quantifier allows, in its order of preference.
func (m *matcher) repetition(at int, class string, quantifier byte, rest string, depth int) int {
	shortest, longest := at, len(m.subject)
	switch quantifier {
	case '-':
		for ; ; at++ {
			if end := m.match(at, rest, depth); end != noMatch || !m.accepts(class, at) {
				return end
			}
		}
	case '+':
		shortest++
	case '?':
		longest = at + 1
	}
	at = m.skipAll(class, at, longest)
	for ; at >= shortest; at-- {
		if end := m.match(at, rest, depth); end != noMatch {
			return end
		}
	}
	return noMatch
}

// skipAll returns the first offset that has no character of a class, or else end.
func (m *matcher) skipAll(class string, at, end int) int {
	end = min(end, len(m.subject))
	if class == "." {
		return end
	}
	for at < end && m.accepts(class, at) {
		at++
	}
	return at
}

func (m *matcher) openCapture(at int, rest string, depth int) int {
	if m.captured == maxCaptures {
		m.L.Raise("too many captures")
	}
	capture := &m.captures[m.captured]
	capture.start, capture.end = at, stillOpen
	rest, isEmpty := strings.CutPrefix(rest, ")")
	if isEmpty {
		capture.end = positionOnly
	}
	m.captured++
	end := m.match(at, rest, depth)
	if end == noMatch {
		m.captured--
	}
	return end
}

func (m *matcher) closeCapture(at int, rest string, depth int) int {
	i := m.captured - 1
	for i >= 0 && m.captures[i].end != stillOpen {
		i--
	}
	if i < 0 {
		m.L.Raise("invalid pattern capture")
	}
	m.captures[i].end = at
	end := m.match(at, rest, depth)
	if end == noMatch {
		m.captures[i].end = stillOpen
	}
	return end
}

// backReference matches %1 to %9.
func (m *matcher) backReference(at, i int) int {
	if i < 0 || i >= m.captured || m.captures[i].end == stillOpen {
		m.L.Raise("invalid capture index")
	}
	capture := m.captures[i]
	if capture.end == positionOnly {
		return noMatch
	}
	text := m.subject[capture.start:capture.end]
	return onlyIf(strings.HasPrefix(m.subject[at:], text), at+len(text))
}

// balanced matches %bxy, given the pattern from x on.
func (m *matcher) balanced(at int, pattern string) (end int, rest string) {
	if len(pattern) < 2 {
		m.L.Raise("unbalanced pattern")
	}
	if !strings.HasPrefix(m.subject[at:], pattern[:1]) {
		return noMatch, ""
	}
	unclosed := 1
	for at++; at < len(m.subject) && unclosed > 0; at++ {
		m.L.Poll()
		switch m.subject[at] {
		case pattern[1]:
			unclosed--
		case pattern[0]:
			unclosed++
		}
	}
	return onlyIf(unclosed == 0, at), pattern[2:]
}

// frontier matches %f[set], given the pattern from the set on. Zero bytes surround the subject.
func (m *matcher) frontier(at int, pattern string) (end int, rest string) {
	if !strings.HasPrefix(pattern, "[") {
		m.L.Raise("missing '[' after '%%f' in pattern")
	}
	set, rest := m.cutClass(pattern)
	var before, after byte
	if at > 0 {
		before = m.subject[at-1]
	}
	if at < len(m.subject) {
		after = m.subject[at]
	}
	return onlyIf(!inSet(set, before) && inSet(set, after), at), rest
}
