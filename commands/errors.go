package commands

import (
	"fmt"
	"strings"

	"github.com/cellserver/cellserver/internal/util/words"
)

// A replyError is an error reply, starting with its code.
type replyError string

func (e replyError) Error() string { return string(e) }

const (
	errSyntax     replyError = "ERR syntax error"
	errWrongType  replyError = "WRONGTYPE Operation against a key holding the wrong kind of value"
	errNotInteger replyError = "ERR value is not an integer or out of range"
	errNotFloat   replyError = "ERR value is not a valid float"
	errNoSuchKey  replyError = "ERR no such key"
	errOverflow   replyError = "ERR increment or decrement would overflow"
	errNotFinite  replyError = "ERR increment would produce NaN or Infinity"
)

func errorf(format string, args ...any) error { return replyError(fmt.Sprintf(format, args...)) }

func errArity(name string) error {
	return errorf("ERR wrong number of arguments for '%s' command", name)
}

func (t *table) errUnknown(args [][]byte) error {
	if parent := lookUp(t.callable, args[0]); parent != nil {
		return errorf("ERR unknown subcommand '%s'. Try %s HELP.", words.Quote(args[1]), strings.ToUpper(parent.name))
	}
	message := "ERR unknown command '" + words.Quote(args[0]) + "'"
	if len(args) == 1 {
		return replyError(message)
	}
	var shown string
	for _, arg := range args[1:] {
		if len(shown) >= words.MaxQuoted {
			break
		}
		shown += "'" + words.Quote(arg[:min(len(arg), words.MaxQuoted-len(shown))]) + "' "
	}
	return replyError(message + ", with args beginning with: " + shown)
}
