package lua

import (
	"strings"

	"github.com/cellserver/cellserver/internal/script/libc"
)

type tokenKind uint8

const (
	blankToken tokenKind = iota // a comment too
	wordToken
	numeralToken
	quotedToken
	bracketedToken
	symbolToken
	// unfinishedToken is a string or comment, as far as it goes.
	unfinishedToken
)

func isWordByte(c byte) bool { return c == '_' || libc.IsAlphanumeric(c) }
func isBreak(c byte) bool    { return c == '\n' || c == '\r' }

// measureToken returns the kind and length of the token with which a text starts.
func measureToken(text string) (tokenKind, int) {
	switch first := text[0]; {
	case libc.IsSpace(first):
		return blankToken, libc.Span(text, libc.IsSpace)
	case libc.IsDigit(first):
		return numeralToken, measureNumeral(text)
	case isWordByte(first):
		return wordToken, libc.Span(text, isWordByte)
	case first == '"' || first == '\'':
		return measureQuoted(text)
	case openingBracket(text) > 0:
		return measureBracketed(bracketedToken, text, 0)
	case strings.HasPrefix(text, "--") && openingBracket(text[2:]) > 0:
		return measureBracketed(blankToken, text, 2)
	case strings.HasPrefix(text, "--"):
		return blankToken, libc.Span(text, func(c byte) bool { return !isBreak(c) })
	case strings.HasPrefix(text, "::") || strings.HasPrefix(text, "[="):
		return symbolToken, 2
	case first == '.':
		return symbolToken, libc.Span(text[:min(len(text), 3)], func(c byte) bool { return c == '.' })
	}
	return symbolToken, 1
}

// measureNumeral need not be exact: a fraction or a signed exponent passes for more tokens.
func measureNumeral(text string) int {
	if libc.HasPrefixFold(text, "0x") {
		return 2 + libc.Span(text[2:], func(c byte) bool { return libc.IsHexDigit(c) || c|0x20 == 'p' })
	}
	length := libc.Span(text, func(c byte) bool { return libc.IsDigit(c) || c == '.' })
	if libc.HasPrefixFold(text[length:], "e") {
		length++
	}
	return length
}

func measureQuoted(text string) (tokenKind, int) {
	at := 1
	for ; at < len(text) && !isBreak(text[at]); at++ {
		switch text[at] {
		case text[0]:
			return quotedToken, at + 1
		case '\\':
			at += max(measureBreak(text[at+1:]), 1)
		}
	}
	return unfinishedToken, min(at, len(text))
}

// openingBracket returns the length of the [[ or [==[ with which a text starts, or 0.
func openingBracket(text string) int {
	rest, isBracket := strings.CutPrefix(text, "[")
	if !isBracket {
		return 0
	}
	rest = strings.TrimLeft(rest, "=")
	if !strings.HasPrefix(rest, "[") {
		return 0
	}
	return len(text) - len(rest) + 1
}

func measureBracketed(kind tokenKind, text string, start int) (tokenKind, int) {
	content := start + openingBracket(text[start:])
	closing := "]" + text[start+1:content-1] + "]"
	length := strings.Index(text[content:], closing)
	if length < 0 {
		return unfinishedToken, len(text)
	}
	return kind, content + length + len(closing)
}

// measureBreak returns the length of the line break with which a text starts, or 0.
func measureBreak(text string) int {
	switch {
	case text == "" || !isBreak(text[0]):
		return 0
	case len(text) > 1 && isBreak(text[1]) && text[1] != text[0]:
		return 2
	}
	return 1
}

func countBreaks(text string) (count int) {
	for at := 0; at < len(text); at++ {
		if length := measureBreak(text[at:]); length > 0 {
			at += length - 1
			count++
		}
	}
	return count
}

// onOneLine spells a string with escapes in place of its line breaks.
func onOneLine(kind tokenKind, token string) string {
	if kind == quotedToken {
		return strings.NewReplacer("\r\n", "n", "\n\r", "n", "\r", "n", "\n", "n").Replace(token) // each has its backslash
	}
	bracket := openingBracket(token)
	content := token[bracket : len(token)-bracket]
	escapes := strings.NewReplacer("\r\n", `\n`, "\n\r", `\n`, "\r", `\n`, "\n", `\n`, `\`, `\\`, `"`, `\"`)
	return `"` + escapes.Replace(content[measureBreak(content):]) + `"`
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
