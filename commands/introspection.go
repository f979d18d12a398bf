package commands

import (
	"maps"
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/util/glob"
	"github.com/cellserver/cellserver/internal/util/words"
)

func introspectionCommands() []command {
	return []command{
		{name: "command", arity: -1, flags: anyTime, acl: aclConnection, run: commandInfo,
			summary: "Describes every command."},
		{name: "command|count", arity: 2, flags: anyTime, acl: aclConnection, run: commandCount,
			summary: "Counts the commands."},
		{name: "command|list", arity: -2, flags: anyTime, acl: aclConnection, run: commandList,
			syntax: "[FILTERBY <MODULE module-name | ACLCAT category | PATTERN pattern>]", summary: "Names the commands."},
		{name: "command|info", arity: -2, flags: anyTime, acl: aclConnection, run: commandInfo,
			syntax: "[command-name [command-name ...]]", summary: "Gives the arity, flags and key positions of commands."},
		{name: "command|docs", arity: -2, flags: anyTime, acl: aclConnection, run: commandDocs,
			syntax: "[command-name [command-name ...]]", summary: "Gives the summary and arguments of commands."},
		{name: "command|getkeys", arity: -3, flags: anyTime, acl: aclConnection, run: commandGetKeys,
			syntax: "command [arg [arg ...]]", summary: "Picks out the keys of a request."},
		helpCommand("command", aclConnection),
	}
}

// helpCommand is the HELP subcommand, which lists its siblings.
func helpCommand(parent string, acl categories) command {
	help := func(c *call) error {
		lines := []string{strings.ToUpper(parent) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:"}
		for _, cmd := range sorted(c.engine.table.byName[parent].subcommands) {
			_, usage, _ := strings.Cut(cmd.usage(), " ")
			lines = append(lines, usage, "    "+cmd.summary)
		}
		c.out.Array(len(lines))
		for _, line := range lines {
			c.out.Status(line)
		}
		return nil
	}
	return command{name: parent + "|help", arity: 2, flags: anyTime, acl: acl, run: help, summary: "Lists the subcommands."}
}

func (cmd *command) usage() string {
	return strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(cmd.name, "|", " ")) + " " + cmd.syntax)
}

func sorted(commands map[string]*command) []*command {
	return slices.SortedFunc(maps.Values(commands), func(a, b *command) int { return strings.Compare(a.name, b.name) })
}

// namedCommands returns the rows that the arguments name, with nil for each
// unknown one, or all rows if none is named.
func (c *call) namedCommands() (named []*command) {
	if len(c.args) <= 2 {
		return sorted(c.engine.table.callable)
	}
	for _, name := range c.args[2:] {
		parent, word, isSubcommand := strings.Cut(words.Quote(name), "|")
		cmd := lookUp(c.engine.table.callable, []byte(parent))
		if cmd != nil && isSubcommand {
			cmd = lookUp(cmd.subcommands, []byte(word))
		}
		named = append(named, cmd)
	}
	return named
}

func commandCount(c *call) error { return c.replyInt(int64(len(c.engine.table.callable))) }

func commandList(c *call) error {
	wanted := func(*command) bool { return true }
	if len(c.args) > 2 {
		if len(c.args) != 5 || !is(c.args[2], "filterby") {
			return errSyntax
		}
		switch kind, arg := c.args[3], c.args[4]; {
		case is(kind, "module"):
			wanted = func(cmd *command) bool { return cmd.flags&module != 0 && is(arg, cmd.moduleName()) }
		case is(kind, "aclcat"):
			wanted = func(cmd *command) bool {
				return slices.ContainsFunc(namesOf(cmd.acl, categoryNames), func(name string) bool { return is(arg, name[1:]) })
			}
		case is(kind, "pattern"):
			wanted = func(cmd *command) bool { return glob.MatchFold(arg, []byte(cmd.name)) }
		default:
			return errSyntax
		}
	}
	var names []string
	for _, cmd := range c.engine.table.remaining() {
		if wanted(cmd) {
			names = append(names, cmd.name)
		}
	}
	return c.replyStrings(names)
}

func (cmd *command) moduleName() string {
	if cmd.acl&aclBloom != 0 {
		return "bf"
	}
	return "redis-cell"
}

func commandGetKeys(c *call) error {
	args := c.args[2:]
	cmd := c.engine.table.find(args)
	switch {
	case cmd == nil:
		return replyError("ERR Invalid command specified")
	case len(cmd.keys) == 0:
		return replyError("ERR The command has no key arguments")
	case !cmd.accepts(len(args)):
		return replyError("ERR Invalid number of arguments specified for command")
	}
	var found bulkList
	cmd.keyIndexes(args, func(i int) { found.add(args[i]) })
	if found.count == 0 && cmd.flags&noMandatoryKeys == 0 {
		return replyError("ERR Invalid arguments specified for command")
	}
	found.writeTo(&c.out)
	return nil
}

func commandInfo(c *call) error {
	c.describeCommands(c.namedCommands())
	return nil
}

func (c *call) describeCommands(commands []*command) {
	c.out.Array(len(commands))
	for _, cmd := range commands {
		if cmd == nil {
			c.out.Null()
			continue
		}
		c.out.Array(10)
		c.out.BulkString(cmd.name)
		c.out.Int(int64(cmd.arity))
		flagWords := namesOf(cmd.flags, flagNames)
		if slices.ContainsFunc(cmd.keys, func(spec keySpec) bool { return spec.counted }) {
			flagWords = append(flagWords, "movablekeys")
		}
		c.statusSet(flagWords)
		for _, n := range cmd.keyRange() {
			c.out.Int(int64(n))
		}
		c.statusSet(namesOf(cmd.acl, categoryNames))
		c.out.Set(0) // tips, which are for clusters
		c.out.Set(len(cmd.keys))
		for _, spec := range cmd.keys {
			c.describeKeySpec(spec)
		}
		if cmd.subcommands == nil {
			c.out.Set(0)
		} else {
			c.describeCommands(sorted(cmd.subcommands))
		}
	}
}

func (c *call) statusSet(words []string) {
	c.out.Set(len(words))
	for _, word := range words {
		c.out.Status(word)
	}
}

// keyRange returns the first key, the last and the step, which is how clients
// from before key specs find keys.
func (cmd *command) keyRange() [3]int {
	if len(cmd.keys) == 0 || cmd.keys[0].counted {
		return [3]int{}
	}
	last := cmd.keys[len(cmd.keys)-1]
	if last.toEnd {
		return [3]int{cmd.keys[0].first, -1, last.step}
	}
	return [3]int{cmd.keys[0].first, last.first, 1}
}

func (c *call) describeKeySpec(spec keySpec) {
	section := func(name, kind string, fields int) {
		c.out.BulkString(name)
		c.out.Map(2)
		c.textField("type", kind)
		c.out.BulkString("spec")
		c.out.Map(fields)
	}
	c.out.Map(3)
	c.out.BulkString("flags")
	c.statusSet(strings.Fields(spec.use))
	section("begin_search", "index", 1)
	c.intField("index", int64(spec.first))
	if spec.counted {
		section("find_keys", "keynum", 3)
		c.intField("keynumidx", 0)
		c.intField("firstkey", 1)
		c.intField("keystep", int64(spec.step))
		return
	}
	section("find_keys", "range", 3)
	if spec.toEnd {
		c.intField("lastkey", -1)
	} else {
		c.intField("lastkey", 0)
	}
	c.intField("keystep", int64(spec.step))
	c.intField("limit", 0)
}
