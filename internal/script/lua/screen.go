package lua

import (
	"bufio"
	"crypto/rand"
	"strings"

	"github.com/yuin/gopher-lua/parse"

	"github.com/cellserver/cellserver/internal/script/libc"
)

const (
	tooManyLevels = "chunk has too many syntax levels"
	// farTooDeep is nesting that would take the parser much memory. The exact limit is the compiler's.
	farTooDeep = 6 * maxSyntaxDepth
)

// screen reads the tokens for what the parser gets wrong: it lets through any nesting and an
// escape above \255, and takes goto for a keyword. It returns the source to parse.
func (c *compiler) screen(source string) string {
	if len(source) <= farTooDeep && !strings.Contains(source, "goto") && largeEscape(source) == "" {
		return source
	}
	unread := strings.NewReader(source)
	buffer := bufio.NewReader(unread) // the scanner adopts it, which reveals its offset
	scanner, lexer := parse.NewScanner(buffer, ""), &parse.Lexer{}
	depth := depthGauge{starts: []int{0}}
	var mended strings.Builder
	for copied := 0; ; {
		token, err := scanner.Scan(lexer)
		if err != nil || token.Type == parse.EOF {
			return mended.String() + source[copied:]
		}
		end := len(source) - unread.Len() - buffer.Buffered()
		switch token.Type {
		case parse.TGoto:
			if c.gotoAlias == "" {
				c.gotoAlias = "_" + rand.Text()
			}
			mended.WriteString(source[copied : end-len("goto")])
			mended.WriteString(c.gotoAlias)
			copied = end
		case parse.TString:
			if escape := largeEscape(lastQuoted(source[:end])); escape != "" {
				panic(refusal{token.Pos.Line, "escape sequence too large near '" + escape + "'"})
			}
		}
		depth.follow(token.Type)
		if depth.now > farTooDeep {
			panic(refusal{token.Pos.Line, tooManyLevels})
		}
	}
}

// spelling undoes what screen has done to a name.
func (c *compiler) spelling(name string) string {
	if name != "" && name == c.gotoAlias {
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

func (g *depthGauge) follow(token int) {
	last := len(g.starts) - 1
	switch token {
	case '(', '{', '[', parse.TDo, parse.TIf, parse.TRepeat, parse.TFunction:
		g.now++
		g.starts = append(g.starts, g.now)
	case ')', '}', ']', parse.TEnd, parse.TUntil:
		if last > 0 {
			g.now, g.starts = g.starts[last]-1, g.starts[:last]
		}
	case '-', '#', '^', parse.TNot, parse.T2Comma:
		g.now++
	case ',', '=', parse.TAnd, parse.TOr, parse.TThen, parse.TWhile, parse.TReturn:
		g.now = g.starts[last]
	}
}

// lastQuoted returns the content of the string literal with which source ends, unless that is in brackets.
func lastQuoted(source string) string {
	last := len(source) - 1
	if source[last] == ']' {
		return ""
	}
	for start := last; ; {
		start = strings.LastIndexByte(source[:start], source[last])
		if backslashes := start - len(strings.TrimRight(source[:start], `\`)); backslashes%2 == 0 {
			return source[start+1 : last]
		}
	}
}

func largeEscape(text string) string {
	for {
		_, text, _ = strings.Cut(text, `\`)
		if len(text) < 3 {
			return ""
		}
		if digits := text[:3]; libc.Span(digits, libc.IsDigit) == 3 && digits > "255" {
			return `\` + digits
		}
		text = text[1:]
	}
}
