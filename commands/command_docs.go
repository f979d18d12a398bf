package commands

import (
	"slices"
	"strings"
)

func commandDocs(c *call) error {
	documentCommands(c, slices.DeleteFunc(namedCommands(c), func(cmd *command) bool { return cmd == nil }))
	return nil
}

func documentCommands(c *call, commands []*command) {
	c.Out.Map(len(commands))
	for _, cmd := range commands {
		arguments, subcommands := parseSyntax(cmd.Syntax), cmd.Subcommands()
		c.Out.BulkString(cmd.Name)
		c.Out.Map(2 + min(len(arguments), 1) + min(len(subcommands), 1))
		textField(c, "summary", cmd.Summary)
		textField(c, "group", cmd.Group)
		documentArguments(c, arguments)
		if len(subcommands) > 0 {
			c.Out.BulkString("subcommands")
			documentCommands(c, subcommands)
		}
	}
}

// documentArguments writes the "arguments" pair of a map, if there are any.
func documentArguments(c *call, arguments []argument) {
	if len(arguments) == 0 {
		return
	}
	c.Out.BulkString("arguments")
	c.Out.Array(len(arguments))
	for _, a := range arguments {
		c.Out.Map(2 + min(len(a.token), 1) + min(len(a.flags), 1) + min(len(a.parts), 1))
		textField(c, "name", a.name)
		textField(c, "type", a.kind)
		if a.token != "" {
			textField(c, "token", a.token)
		}
		if len(a.flags) > 0 {
			c.Out.BulkString("flags")
			statusSet(c, a.flags)
		}
		documentArguments(c, a.parts)
	}
}

// An argument is a node of the tree from which redis-cli makes its hints.
type argument struct {
	name, kind, token string
	flags             []string
	parts             []argument
}

// parseSyntax turns the syntax of a table row into arguments.
func parseSyntax(syntax string) []argument {
	spaced := strings.NewReplacer("[", " [ ", "]", " ] ", "<", " < ", ">", " > ").Replace(syntax)
	p := syntaxParser{strings.Fields(spaced)}
	return p.sequence()
}

type syntaxParser struct{ words []string }

func (p *syntaxParser) take() (word string) {
	word, p.words = p.words[0], p.words[1:]
	return word
}

// sequence reads arguments up to the end of a group or of a choice.
func (p *syntaxParser) sequence() (arguments []argument) {
	for len(p.words) > 0 && !slices.Contains([]string{"]", ">", "|", "..."}, p.words[0]) {
		word := p.take()
		switch {
		case word == "[" || word == "<":
			arguments = p.group(arguments, word == "[")
		case word == strings.ToUpper(word):
			arguments = append(arguments, argument{name: strings.ToLower(word), kind: "pure-token", token: word})
		case strings.HasSuffix(strings.TrimRight(word, "12"), "key") || word == "source" || word == "destination":
			arguments = append(arguments, argument{name: word, kind: "key"})
		default:
			arguments = append(arguments, argument{name: word, kind: "string"})
		}
	}
	return arguments
}

// group reads what stands in brackets and adds it to the arguments before it.
func (p *syntaxParser) group(before []argument, optional bool) []argument {
	parts := p.sequence()
	group := block(parts)
	closer := p.take()
	if closer == "|" {
		group = argument{name: group.name, kind: "oneof", parts: []argument{group}}
		for ; closer == "|"; closer = p.take() {
			group.parts = append(group.parts, block(p.sequence()))
		}
	}
	if closer == "..." {
		p.take()
		group.flags = append(group.flags, "multiple")
		// In "x [x ...]" the group repeats what precedes it, and stands for both.
		start := len(before) - len(parts)
		if start >= 0 && slices.EqualFunc(before[start:], parts, func(a, b argument) bool { return a.name == b.name }) {
			before, optional = before[:start], false
		}
	}
	if optional {
		group.flags = slices.Insert(group.flags, 0, "optional")
	}
	return append(before, group)
}

func block(parts []argument) argument {
	switch {
	case len(parts) == 1:
		return parts[0]
	case len(parts) == 2 && parts[0].kind == "pure-token" && parts[1].token == "" && len(parts[0].flags) == 0 &&
		!slices.Contains(parts[1].flags, "optional"):
		parts[1].token = parts[0].token
		return parts[1]
	}
	return argument{name: parts[0].name + "-block", kind: "block", parts: parts}
}
