package script

import (
	"bufio"
	"strings"

	"github.com/yuin/gopher-lua/parse"
)

// screen reads the tokens for what the parser lets through: an escape above \255,
// and nesting so deep that parsing it would take much memory. The exact limit on
// nesting is the rewriter's, and other errors are the parser's.
func (r *rewriter) screen(source string) {
	const farTooDeep = 6 * maxSyntaxDepth
	unread := strings.NewReader(source)
	buffer := bufio.NewReader(unread) // the scanner adopts it, which reveals its offset
	scanner, lexer := parse.NewScanner(buffer, ""), &parse.Lexer{}
	// Each open bracket or block has the depth at which its expressions start.
	starts, depth := []int{0}, 0
	for r.err == nil {
		token, err := scanner.Scan(lexer)
		if err != nil || token.Type == parse.EOF {
			return
		}
		switch token.Type {
		case '(', '{', '[', parse.TDo, parse.TIf, parse.TRepeat, parse.TFunction:
			depth++
			starts = append(starts, depth)
		case ')', '}', ']', parse.TEnd, parse.TUntil:
			if len(starts) == 1 {
				return
			}
			depth, starts = starts[len(starts)-1]-1, starts[:len(starts)-1]
		case '-', '#', '^', parse.TNot, parse.T2Comma:
			depth++
		case ',', '=', parse.TAnd, parse.TOr, parse.TThen, parse.TWhile, parse.TReturn:
			depth = starts[len(starts)-1]
		case parse.TString:
			if escape := largeEscape(source[:len(source)-unread.Len()-buffer.Buffered()]); escape != "" {
				r.fail(token.Pos.Line, "escape sequence too large near '"+escape+"'")
			}
		}
		if depth > farTooDeep {
			r.fail(token.Pos.Line, "chunk has too many syntax levels")
		}
	}
}

// largeEscape looks, backwards, through the string literal with which source ends.
func largeEscape(source string) string {
	last := len(source) - 1
	if source[last] == ']' {
		return ""
	}
	for i := last - 1; ; i-- {
		if source[i] == '\\' {
			continue
		}
		escaped := (i-len(strings.TrimRight(source[:i], `\`)))%2 == 1
		if !escaped && source[i] == source[last] {
			return ""
		}
		if digits := source[i:min(i+3, last)]; escaped && len(digits) == 3 && strings.Trim(digits, "0123456789") == "" && digits > "255" {
			return `\` + digits
		}
	}
}
