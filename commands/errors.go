package commands

import (
	"strings"

	"github.com/cellserver/cellserver/internal/engine"
)

const (
	errSyntax     replyError = "ERR syntax error"
	errWrongType             = engine.ErrWrongType
	errNotInteger replyError = "ERR value is not an integer or out of range"
	errNotFloat   replyError = "ERR value is not a valid float"
	errNoSuchKey  replyError = "ERR no such key"
	errOverflow   replyError = "ERR increment or decrement would overflow"
	errNotFinite  replyError = "ERR increment would produce NaN or Infinity"
)

func errorf(format string, args ...any) error { return engine.Errorf(format, args...) }

// errArity is for a handler that has more to check than its row's arity.
func errArity(c *call) error { return engine.ErrArity(c.Cmd.Name) }

// errSubcommandArity is for more arguments than a subcommand takes, where its row cannot say so.
func errSubcommandArity(c *call) error {
	parent, _, _ := strings.Cut(c.Cmd.Name, "|")
	return errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", c.Args[1], strings.ToUpper(parent))
}
