package compat_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// transcriptCase runs on a new connection to an empty server.
type transcriptCase struct {
	name      string
	exchanges []exchange
}

// exchange is a command and the reply that it must get.
type exchange struct {
	line     int
	args     []string
	replies  map[int]string // by protocol
	isPrefix bool
}

func (e exchange) accepts(protocol int, wire string) bool {
	return wire == e.replies[protocol] || e.isPrefix && strings.HasPrefix(wire, e.replies[protocol])
}

func parseTranscript(text string) ([]transcriptCase, error) {
	var cases []transcriptCase
	for i, line := range strings.Split(text, "\n") {
		var err error
		switch mark, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case mark == "" || mark[0] == '#':
		case mark == "==":
			cases = append(cases, transcriptCase{name: rest})
		case len(cases) == 0:
			err = errors.New("no case has begun")
		default:
			err = cases[len(cases)-1].addLine(i+1, mark, rest)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return cases, nil
}

func (c *transcriptCase) addLine(number int, mark, rest string) error {
	words, err := splitWords(rest)
	if err != nil {
		return err
	}
	if mark == ">" && len(words) > 0 {
		c.exchanges = append(c.exchanges, exchange{line: number, args: words, replies: map[int]string{}})
		return nil
	}
	if !slices.Contains([]string{"<", "<^", "3<"}, mark) || len(words) != 1 || len(c.exchanges) == 0 {
		return errors.New("neither a command nor the reply to one")
	}
	last := &c.exchanges[len(c.exchanges)-1]
	last.replies[3] = words[0]
	if mark != "3<" {
		last.replies[2], last.isPrefix = words[0], mark == "<^"
	}
	return nil
}

var wordPattern = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)

// splitWords splits at spaces. A word in double quotes may hold escapes.
func splitWords(line string) ([]string, error) {
	words := wordPattern.FindAllString(line, -1)
	for i, word := range words {
		if word[0] != '"' {
			continue
		}
		var err error
		if words[i], err = strconv.Unquote(word); err != nil {
			return nil, fmt.Errorf("%s: %w", word, err)
		}
	}
	return words, nil
}

// quote writes bytes as one quoted word.
func quote(raw string) string {
	var quoted strings.Builder
	for _, b := range []byte(raw) {
		switch escape := strings.IndexByte("\r\n\"\\", b); {
		case escape >= 0:
			quoted.Write([]byte{'\\', `rn"\`[escape]})
		case b < ' ' || b > '~':
			fmt.Fprintf(&quoted, `\x%02x`, b)
		default:
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}

// joinWords is the inverse of splitWords.
func joinWords(args []string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if quoted := quote(word); word == "" || strings.Contains(word, " ") || quoted != `"`+word+`"` {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

func TestTranscriptWordsSurviveQuoting(t *testing.T) {
	args := []string{"SET", "", "a b", "\r\n\"\\", "\x00\xff", "é"}
	if got, err := splitWords(joinWords(args)); err != nil || !slices.Equal(got, args) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestMalformedTranscriptsAreRefused(t *testing.T) {
	for _, text := range []string{"> PING", "== a\n< \"+OK\"", "== a\n>", "== a\nPING", "== a\n> PING\n< a b", "== a\n> ECHO \"\\q\""} {
		if _, err := parseTranscript(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
