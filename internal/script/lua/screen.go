package lua

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
)

const (
	tooManyLevels = "chunk has too many syntax levels"
	// farTooDeep is nesting that would take the parser much memory. The exact limit is the compiler's.
	farTooDeep = 6 * maxSyntaxDepth
)

// A screening is a source made fit for the parser, which lets through any nesting and an escape
// above \255, takes goto for a keyword, and does not know all of Lua's blanks and numerals.
type screening struct {
	// text ends before the fault, if there is one.
	text  string
	fault string
	// lastLine is that of the fault, or else of the end.
	lastLine int
	// gotoAlias stands in the text for the name goto, or is empty.
	gotoAlias string
	landmarks
}

func screen(source string) *screening {
	s := &screening{lastLine: 1}
	depth := depthGauge{starts: []int{0}}
	var mended strings.Builder
	mended.Grow(len(source))
	for source != "" {
		kind, length := measureToken(source)
		token, breaks := source[:length], countBreaks(source[:length])
		source = source[length:]
		s.lastLine += breaks
		depth.follow(token)
		if depth.now > farTooDeep {
			panic(refusal{s.lastLine, tooManyLevels})
		}
		s.fault = faultOf(kind, token)
		if s.fault != "" {
			break
		}
		s.follow(kind, token, s.lastLine)
		// Lua knows a token by the line on which it ends, and the parser by that on which it starts.
		mended.WriteString(strings.Repeat("\n", breaks))
		mended.WriteString(s.mend(kind, token, breaks))
	}
	s.text = mended.String()
	return s
}

func faultOf(kind tokenKind, token string) string {
	switch {
	case token == "::": // of a label, which came after Lua 5.1
		return "unexpected symbol near ':'"
	case token == "[=":
		return "invalid long string delimiter near '[='"
	case kind == unfinishedToken && token[0] == '-':
		return "unfinished long comment near '<eof>'"
	case kind == unfinishedToken && token[0] == '[':
		return "unfinished long string near '<eof>'"
	case kind == unfinishedToken:
		return "unfinished string near '" + token[:min(len(token), longestQuote)] + "'"
	case kind == quotedToken && largeEscape(token) != "":
		return "escape sequence too large near '" + largeEscape(token) + "'"
	}
	return ""
}

func (s *screening) mend(kind tokenKind, token string, breaks int) string {
	switch {
	case kind == blankToken:
		return " "
	case breaks > 0:
		return onOneLine(kind, token)
	case kind == numeralToken && strings.ContainsAny(token, "pP"):
		if n, ok := libc.ParseNumber(token); ok {
			return strings.Replace(strconv.FormatFloat(n, 'e', -1, 64), "+Inf", "1e999", 1)
		}
	case token == "goto":
		if s.gotoAlias == "" {
			s.gotoAlias = "_" + rand.Text()
		}
		return s.gotoAlias
	}
	return token
}

// spelling undoes what screen has done to a name.
func (s *screening) spelling(name string) string {
	if name != "" && name == s.gotoAlias {
		return "goto"
	}
	return name
}

// A depthGauge estimates the parser's stack.
type depthGauge struct {
	now int
	// starts has, for each open bracket or block, the depth at which its expressions start.
	starts []int
}

func (g *depthGauge) follow(token string) {
	last := len(g.starts) - 1
	switch token {
	case "(", "{", "[", "do", "if", "repeat", "function":
		g.now++
		g.starts = append(g.starts, g.now)
	case ")", "}", "]", "end", "until":
		if last > 0 {
			g.now, g.starts = g.starts[last]-1, g.starts[:last]
		}
	case "-", "#", "^", "not", "..":
		g.now++
	case ",", "=", "and", "or", "then", "while", "return":
		g.now = g.starts[last]
	}
}
