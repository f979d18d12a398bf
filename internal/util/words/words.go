// Package words compares and quotes the words of a request, and splits a line by
// Redis's quoting rules, which inline commands and configuration files share.
package words

import (
	"encoding/hex"
	"strings"
)

const (
	spaces = " \t\r\n\v\f"
	// Redis skips \v and \f between words but keeps them inside one.
	wordEnders = " \t\r\n"
)

// Split appends the words of line to dst. It reports false if a quote is left
// open, or is closed in the middle of a word. The words do not alias line.
func Split(dst [][]byte, line []byte) ([][]byte, bool) {
	text := make([]byte, 0, len(line))
	for {
		for len(line) > 0 && among(spaces, line[0]) {
			line = line[1:]
		}
		if len(line) == 0 {
			return dst, true
		}
		start := len(text)
		for len(line) > 0 && !among(wordEnders+`"'`, line[0]) {
			text, line = append(text, line[0]), line[1:]
		}
		if len(line) > 0 && among(`"'`, line[0]) {
			var closed bool
			text, line, closed = appendQuoted(text, line[0], line[1:])
			if !closed || len(line) > 0 && !among(spaces, line[0]) {
				return dst, false
			}
		}
		dst = append(dst, text[start:len(text):len(text)])
	}
}

func among(set string, b byte) bool { return strings.IndexByte(set, b) >= 0 }

func appendQuoted(text []byte, quote byte, line []byte) (_, rest []byte, closed bool) {
	for len(line) > 0 {
		b, width := line[0], 1
		switch {
		case b == quote:
			return text, line[1:], true
		case b != '\\' || len(line) == 1:
		case quote == '"':
			b, width = unescape(line)
		case line[1] == quote:
			b, width = quote, 2
		}
		text, line = append(text, b), line[width:]
	}
	return text, nil, false
}

// unescape decodes the backslash sequence that starts line.
func unescape(line []byte) (b byte, width int) {
	if len(line) >= 4 && line[1] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], line[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if i := strings.IndexByte("nrtba", line[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return line[1], 2
}
