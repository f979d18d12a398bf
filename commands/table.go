package commands

import (
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/util/words"
)

// families lists the rows of the command table, by the group that COMMAND DOCS
// and the reference put them in.
func families() []family {
	return []family{
		{"limiter", "Rate limiting", slices.Concat(throttleCommands(), limitCommands(), topCommands())},
		{"bf", "Bloom filters", bloomCommands()},
		{"string", "Strings", stringCommands()},
		{"bitmap", "Bits", bitCommands()},
		{"hash", "Hashes", hashCommands()},
		{"set", "Sets", setCommands()},
		{"list", "Lists", listCommands()},
		{"sorted-set", "Sorted sets", sortedSetCommands()},
		{"generic", "Keys", slices.Concat(keyCommands(), scanCommands(), expiryCommands(), dumpCommands(), waitCommands())},
		{"transactions", "Transactions", transactionCommands()},
		{"pubsub", "Publish and subscribe", pubSubCommands()},
		{"scripting", "Scripts", scriptCommands()},
		{"connection", "Connections", slices.Concat(connectionCommands(), clientCommands(), trackingCommands())},
		{"server", "Server", slices.Concat(serverCommands(), persistenceCommands(), replicationCommands(), memoryCommands(),
			infoCommands(), watchingCommands(), configCommands(), aclCommands(), introspectionCommands())},
	}
}

type family struct {
	group, title string
	rows         []command
}

// A command is a row of the table. Dispatch, locking, COMMAND and the reference
// all derive from it.
type command struct {
	name string // in lower case; "client|id" for a subcommand
	// arity counts the name too. -n means at least n.
	arity int
	flags flags
	// acl leaves out the categories that follow from the flags.
	acl  categories
	keys []keySpec
	// syntax lists the arguments: WORD stands for itself, [x] is optional,
	// <x | y> is a choice, and x [x ...] repeats.
	syntax  string
	summary string
	// run writes one reply, or returns an error, which replaces anything written.
	run func(*call) error

	group       string
	stats       *commandStats
	needs       needs
	subcommands map[string]*command
}

func (cmd *command) accepts(argCount int) bool {
	return argCount == cmd.arity || cmd.arity < 0 && argCount >= -cmd.arity
}

type table struct {
	byName map[string]*command // without subcommands
	all    []*command          // with them, in the order of the families
	// callable is byName after rename-command.
	callable map[string]*command
}

func newTable() *table {
	t := &table{byName: map[string]*command{}}
	t.callable = t.byName
	for _, f := range families() {
		for i := range f.rows {
			t.add(&f.rows[i], f.group)
		}
	}
	return t
}

func (t *table) add(cmd *command, group string) {
	cmd.group, cmd.stats = group, new(commandStats)
	cmd.acl |= cmd.flags.impliedCategories()
	cmd.needs = needsOf(cmd)
	t.all = append(t.all, cmd)
	parentName, word, isSubcommand := strings.Cut(cmd.name, "|")
	if !isSubcommand {
		t.byName[cmd.name] = cmd
		return
	}
	parent := t.byName[parentName]
	if parent.subcommands == nil {
		parent.subcommands = map[string]*command{}
	}
	parent.subcommands[word] = cmd
}

// find returns the row that args name, or nil.
func (t *table) find(args [][]byte) *command { return findAmong(t.callable, args) }

func findAmong(commands map[string]*command, args [][]byte) *command {
	cmd := lookUp(commands, args[0])
	if cmd != nil && cmd.subcommands != nil && len(args) > 1 {
		return lookUp(cmd.subcommands, args[1])
	}
	return cmd
}

func lookUp(commands map[string]*command, name []byte) *command {
	var lower [32]byte
	if len(name) > len(lower) {
		if len(name) > maxCommandName {
			return nil
		}
		return commands[lowerASCII(string(name))] // only a renamed command is this long
	}
	for i, b := range name {
		lower[i] = words.Lower(b)
	}
	return commands[string(lower[:len(name)])]
}
