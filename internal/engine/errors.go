package engine

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/util/words"
)

// A ReplyError is an error reply, starting with its code.
type ReplyError string

func (e ReplyError) Error() string { return string(e) }

// ErrNoSuchDB is about a database past the setting databases.
const ErrNoSuchDB ReplyError = "ERR DB index is out of range"

// ErrWrongType is about a key that holds what the command does not work on.
const ErrWrongType ReplyError = "WRONGTYPE Operation against a key holding the wrong kind of value"

// LimitError gives an error of package limit its code.
func LimitError(err error) error {
	switch _, wrongType := errors.AsType[*limit.WrongTypeError](err); {
	case wrongType:
		return Errorf("%s: %v", ErrWrongType, err)
	case errors.Is(err, limit.ErrMemoryFull):
		return ErrOOM
	}
	return Errorf("ERR %v", err)
}

// Errorf makes an error reply. The format starts with its code.
func Errorf(format string, args ...any) error { return ReplyError(fmt.Sprintf(format, args...)) }

// ErrArity is the reply to a request with too few or too many arguments.
func ErrArity(name string) error {
	return Errorf("ERR wrong number of arguments for '%s' command", name)
}

func (t *Table) errUnknown(args [][]byte) error {
	if parent := lookUp(t.callable, args[0]); parent != nil {
		return Errorf("ERR unknown subcommand '%s'. Try %s HELP.", words.Quote(args[1]), strings.ToUpper(parent.Name))
	}
	message := "ERR unknown command '" + words.Quote(args[0]) + "'"
	if len(args) == 1 {
		return ReplyError(message)
	}
	var shown string
	for _, arg := range args[1:] {
		if len(shown) >= words.MaxQuoted {
			break
		}
		shown += "'" + words.Quote(arg[:min(len(arg), words.MaxQuoted-len(shown))]) + "' "
	}
	return ReplyError(message + ", with args beginning with: " + shown)
}
