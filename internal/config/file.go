package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/cellserver/cellserver/internal/util/words"
)

const (
	maxFileSize   = 4 << 20
	byteOrderMark = "\ufeff"
)

// A directive is a line of a file, or a flag with its values.
type directive struct {
	name   string // in lower case; empty for a comment or a blank line
	values []string
	where  string // "redis.conf:12", or empty for a flag
	text   string // the line as it was written
}

// String leaves out the values, which may be secret.
func (d directive) String() string {
	if d.where == "" {
		return "--" + d.name
	}
	return d.where + ": " + d.name
}

func (d directive) value() string { return strings.Join(d.values, " ") }

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return "", fmt.Errorf("%s is larger than %d MB", path, maxFileSize>>20)
	}
	return string(content), err
}

func splitLines(content string) []string {
	return regexp.MustCompile("\r*\n|\r").Split(strings.TrimPrefix(content, byteOrderMark), -1)
}

// parseFile returns a directive for every line.
func parseFile(path, content string) (lines []directive, err error) {
	for i, text := range splitLines(content) {
		line := directive{where: fmt.Sprint(path, ":", i+1), text: text}
		if err := line.split(); err != nil {
			return nil, fmt.Errorf("%s: %w", line.where, err)
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func (d *directive) split() error {
	if strings.Contains(d.text, "\x00") {
		return errors.New("a zero byte; if the file is UTF-16, save it as UTF-8")
	}
	if text := strings.TrimSpace(d.text); text == "" || text[0] == '#' {
		return nil
	}
	parts, balanced := words.Split(nil, []byte(d.text))
	if !balanced {
		return errors.New("unbalanced quotes")
	}
	d.name = strings.ToLower(string(parts[0]))
	if d.name == "" {
		return errors.New("a setting without a name")
	}
	for _, part := range parts[1:] {
		d.values = append(d.values, string(part))
	}
	return nil
}

// quote writes a value so that it is read back as one word.
func quote(value string) string {
	var escaped strings.Builder
	for _, b := range []byte(value) {
		switch {
		case b == '"' || b == '\\':
			escaped.Write([]byte{'\\', b})
		case b < ' ' || b > '~':
			fmt.Fprintf(&escaped, `\x%02x`, b)
		default:
			escaped.WriteByte(b)
		}
	}
	if value != "" && escaped.Len() == len(value) && !strings.ContainsAny(value, " '") {
		return value
	}
	return `"` + escaped.String() + `"`
}
