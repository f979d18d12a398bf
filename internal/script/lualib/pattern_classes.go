package lualib

import (
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
)

// cutClass splits off the part of a pattern that stands for one character.
func (m *matcher) cutClass(pattern string) (class, rest string) {
	length := 1
	switch pattern[0] {
	case '%':
		length++
		if length > len(pattern) {
			m.L.Raise("malformed pattern (ends with '%%')")
		}
	case '[':
		length = setLength(pattern)
		if length == 0 {
			m.L.Raise("malformed pattern (missing ']')")
		}
	}
	return pattern[:length], pattern[length:]
}

// setLength measures a set with its brackets, or returns 0. Its first member may be a bracket.
func setLength(pattern string) int {
	first := 1
	if strings.HasPrefix(pattern, "[^") {
		first++
	}
	for i := first; i < len(pattern); i++ {
		if pattern[i] == '%' {
			i++
		} else if pattern[i] == ']' && i > first {
			return i + 1
		}
	}
	return 0
}

// accepts reports whether the subject has a character of a class at an offset.
func (m *matcher) accepts(class string, at int) bool {
	if at >= len(m.subject) {
		return false
	}
	m.L.Poll()
	c := m.subject[at]
	switch class[0] {
	case '.':
		return true
	case '%':
		return inNamedClass(class[1], c)
	case '[':
		return inSet(class, c)
	}
	return c == class[0]
}

func inSet(set string, c byte) bool {
	members, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	found := false
	for members != "" && !found {
		switch {
		case members == "%": // Left over by a range that ends in %, it escapes the closing bracket.
			found, members = c == ']', ""
		case members[0] == '%':
			found, members = inNamedClass(members[1], c), members[2:]
		case len(members) > 2 && members[1] == '-':
			found, members = members[0] <= c && c <= members[2], members[3:]
		default:
			found, members = members[0] == c, members[1:]
		}
	}
	return found != negated
}

// inNamedClass tests c against %name. A capital negates, and any other character stands for itself.
func inNamedClass(name, c byte) bool {
	var in bool
	switch name | 0x20 {
	case 'a':
		in = libc.IsLetter(c)
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = libc.IsDigit(c)
	case 'l':
		in = libc.IsLower(c)
	case 'p':
		in = ' ' < c && c < 0x7f && !libc.IsAlphanumeric(c)
	case 's':
		in = libc.IsSpace(c)
	case 'u':
		in = libc.IsUpper(c)
	case 'w':
		in = libc.IsAlphanumeric(c)
	case 'x':
		in = libc.IsHexDigit(c)
	case 'z':
		in = c == 0
	default:
		return c == name
	}
	return in != libc.IsUpper(name)
}
