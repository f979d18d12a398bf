package commands

import (
	"iter"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/util/glob"
	"github.com/cellserver/cellserver/internal/util/words"
)

func introspectionCommands() []command {
	return []command{
		{Name: "command", Arity: -1, Flags: anyTime, ACL: aclConnection, Run: commandInfo,
			Summary: "Describes every command."},
		{Name: "command|count", Arity: 2, Flags: anyTime, ACL: aclConnection, Run: commandCount,
			Summary: "Counts the commands."},
		{Name: "command|list", Arity: -2, Flags: anyTime, ACL: aclConnection, Run: commandList,
			Syntax: "[FILTERBY <MODULE module-name | ACLCAT category | PATTERN pattern>]", Summary: "Names the commands."},
		{Name: "command|info", Arity: -2, Flags: anyTime, ACL: aclConnection, Run: commandInfo,
			Syntax: "[command-name [command-name ...]]", Summary: "Gives the arity, flags and key positions of commands."},
		{Name: "command|docs", Arity: -2, Flags: anyTime, ACL: aclConnection, Run: commandDocs,
			Syntax: "[command-name [command-name ...]]", Summary: "Gives the summary and arguments of commands."},
		{Name: "command|getkeys", Arity: -3, Flags: anyTime, ACL: aclConnection, Run: commandGetKeys,
			Syntax: "command [arg [arg ...]]", Summary: "Picks out the keys of a request."},
		helpCommand("command", aclConnection),
	}
}

// helpCommand is the HELP subcommand, which lists its siblings.
func helpCommand(parent string, acl engine.Categories) command {
	help := func(c *call) error {
		lines := []string{strings.ToUpper(parent) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:"}
		for _, cmd := range c.Engine.Table().Row(parent).Subcommands() {
			_, form, _ := strings.Cut(usage(cmd), " ")
			lines = append(lines, form, "    "+cmd.Summary)
		}
		c.Out.Array(len(lines))
		for _, line := range lines {
			c.Out.Status(line)
		}
		return nil
	}
	return command{Name: parent + "|help", Arity: 2, Flags: anyTime, ACL: acl, Run: help, Summary: "Lists the subcommands."}
}

func usage(cmd *command) string {
	return strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(cmd.Name, "|", " ")) + " " + cmd.Syntax)
}

// namedCommands returns the rows that the arguments name, with nil for each
// unknown one, or all rows if none is named.
func namedCommands(c *call) (named []*command) {
	if len(c.Args) <= 2 {
		return c.Engine.Table().Callable()
	}
	for _, name := range c.Args[2:] {
		named = append(named, c.Engine.Table().Named(words.Quote(name)))
	}
	return named
}

func commandCount(c *call) error { return c.ReplyInt(int64(len(c.Engine.Table().Callable()))) }

func commandList(c *call) error {
	wanted := func(*command) bool { return true }
	if len(c.Args) > 2 {
		if len(c.Args) != 5 || !is(c.Args[2], "filterby") {
			return errSyntax
		}
		switch kind, arg := c.Args[3], c.Args[4]; {
		case is(kind, "module"):
			wanted = func(cmd *command) bool { return cmd.Flags&module != 0 && is(arg, moduleName(cmd)) }
		case is(kind, "aclcat"):
			wanted = func(cmd *command) bool {
				return slices.ContainsFunc(cmd.ACL.Names(), func(name string) bool { return is(arg, name[1:]) })
			}
		case is(kind, "pattern"):
			wanted = func(cmd *command) bool { return glob.MatchFold(arg, []byte(cmd.Name)) }
		default:
			return errSyntax
		}
	}
	var names []string
	for cmd := range withSubcommands(c.Engine.Table().Callable()) {
		if wanted(cmd) {
			names = append(names, cmd.Name)
		}
	}
	return c.ReplyStrings(names)
}

// withSubcommands puts each row's subcommands after it, and leaves out nil.
func withSubcommands(rows []*command) iter.Seq[*command] {
	return func(yield func(*command) bool) {
		for _, parent := range rows {
			if parent == nil {
				continue
			}
			for _, cmd := range append([]*command{parent}, parent.Subcommands()...) {
				if !yield(cmd) {
					return
				}
			}
		}
	}
}

func moduleName(cmd *command) string {
	if cmd.ACL&aclFilters != 0 {
		return "bf"
	}
	return "redis-cell"
}

func commandGetKeys(c *call) error {
	args := c.Args[2:]
	cmd := c.Engine.Table().Find(args)
	switch {
	case cmd == nil:
		return replyError("ERR Invalid command specified")
	case len(cmd.Keys) == 0:
		return replyError("ERR The command has no key arguments")
	case !cmd.Accepts(len(args)):
		return replyError("ERR Invalid number of arguments specified for command")
	}
	found := newBulkList(c)
	cmd.KeyIndexes(args, func(i int) { found.add(args[i]) })
	if (found.count == 0 || cmd.MiscountsKeys(args)) && cmd.Flags&noMandatoryKeys == 0 {
		return replyError("ERR Invalid arguments specified for command")
	}
	found.finish()
	return nil
}

func commandInfo(c *call) error {
	describeCommands(c, namedCommands(c))
	return nil
}

func describeCommands(c *call, commands []*command) {
	c.Out.Array(len(commands))
	for _, cmd := range commands {
		if cmd == nil {
			c.Out.Null()
			continue
		}
		c.Out.Array(10)
		c.Out.BulkString(cmd.Name)
		c.Out.Int(int64(cmd.Arity))
		flagWords := cmd.Flags.Names()
		if slices.ContainsFunc(cmd.Keys, isMovable) {
			flagWords = append(flagWords, "movablekeys")
		}
		statusSet(c, flagWords)
		specs := slices.Concat(cmd.Keys, cmd.ShardNames)
		for _, n := range keyRange(specs) {
			c.Out.Int(int64(n))
		}
		statusSet(c, cmd.ACL.Names())
		describeTips(c, cmd.Name)
		c.Out.Set(len(specs))
		for _, spec := range specs {
			describeKeySpec(c, spec)
		}
		if subcommands := cmd.Subcommands(); len(subcommands) == 0 {
			c.Out.Set(0)
		} else {
			describeCommands(c, subcommands)
		}
	}
}

// keyRange returns the first key, the last and the step, which is how clients
// from before key specs find keys.
func keyRange(specs []keySpec) [3]int {
	if len(specs) == 0 || isMovable(specs[0]) {
		return [3]int{}
	}
	last := specs[len(specs)-1]
	if isMovable(last) {
		last = specs[0]
	}
	if last.ToEnd {
		return [3]int{specs[0].First, -1 - last.Spared, last.Step}
	}
	return [3]int{specs[0].First, last.First + last.More, 1}
}

func isMovable(spec keySpec) bool { return spec.Counted || spec.Locate != nil }

func describeKeySpec(c *call, spec keySpec) {
	section := func(name, kind string, fields int) {
		c.Out.BulkString(name)
		c.Out.Map(2)
		textField(c, "type", kind)
		c.Out.BulkString("spec")
		c.Out.Map(fields)
	}
	c.Out.Map(3)
	c.Out.BulkString("flags")
	statusSet(c, strings.Fields(spec.Use))
	if spec.Locate != nil {
		section("begin_search", "unknown", 0)
		section("find_keys", "unknown", 0)
		return
	}
	section("begin_search", "index", 1)
	intField(c, "index", int64(spec.First))
	if spec.Counted {
		section("find_keys", "keynum", 3)
		intField(c, "keynumidx", 0)
		intField(c, "firstkey", 1)
		intField(c, "keystep", int64(spec.Step))
		return
	}
	section("find_keys", "range", 3)
	if spec.ToEnd {
		intField(c, "lastkey", int64(-1-spec.Spared))
	} else {
		intField(c, "lastkey", int64(spec.More))
	}
	intField(c, "keystep", int64(spec.Step))
	intField(c, "limit", 0)
}
