package engine

import "github.com/cellserver/cellserver/internal/script"

// A Command is a row of the table. Admission, locking, COMMAND and the reference
// all derive from it.
type Command struct {
	Name string // in lower case; "parent|word" for a subcommand
	// Arity counts the name too. -n means at least n.
	Arity int
	Flags Flags
	// ACL need not list the categories that follow from the flags.
	ACL  Categories
	Keys []KeySpec
	// ShardNames says which arguments a client of a cluster routes by, though they are no keys.
	ShardNames []KeySpec
	// Syntax lists the arguments: WORD stands for itself, [x] is optional,
	// <x | y> is a choice, and x [x ...] repeats.
	Syntax  string
	Summary string
	// Run writes one reply, or returns an error, which replaces anything written.
	Run func(*Call) error

	// The functions below may be nil. The arity has been checked when they are called.

	// FlagsFor gives the flags of one request, from the row's. It may turn a write into a read: see [Flags.AsRead].
	FlagsFor func(row Flags, args [][]byte) Flags
	// Declares gives the flags of what a RunsScript request would run, or 0, when the request is queued. It runs inside the gate.
	Declares func(*Call) script.Flags
	// Topics picks out the channels or patterns that the user must have access to.
	Topics func(args [][]byte) (TopicKind, [][]byte)
	// Secret is true of an argument that could be a password, which monitors and the slow log do not show.
	Secret func(args [][]byte, i int) bool

	// Group is set by [Table.Add].
	Group string

	stats        *commandStats
	needs        needs
	subcommands  map[string]*Command
	isSubcommand bool
}

// Accepts reports whether a request of that many words has the right arity.
func (cmd *Command) Accepts(argCount int) bool {
	return argCount == cmd.Arity || cmd.Arity < 0 && argCount >= -cmd.Arity
}

// Subcommands returns the command's subcommands, by name.
func (cmd *Command) Subcommands() []*Command { return sorted(cmd.subcommands) }

func (cmd *Command) flagsFor(args [][]byte) Flags {
	if cmd.FlagsFor != nil {
		return cmd.FlagsFor(cmd.Flags, args)
	}
	return cmd.Flags
}
