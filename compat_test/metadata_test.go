package compat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// The positions in a reply of COMMAND INFO.
const (
	infoName = iota
	infoArity
	infoFlags
	infoFirstKey
	infoLastKey
	infoKeyStep
	infoCategories
	infoTips
	infoKeySpecs
	infoSubcommands
)

// sharedCommands are the commands and subcommands that both servers have.
func (p *pair) sharedCommands() []string {
	inRedis := p.redis.Must("COMMAND", "LIST").Texts()
	names := slices.DeleteFunc(p.ours.Must("COMMAND", "LIST").Texts(), func(name string) bool { return !slices.Contains(inRedis, name) })
	if !slices.Contains(names, "get") || !slices.Contains(names, "client|id") {
		p.t.Fatalf("COMMAND LIST shares only %q", names)
	}
	slices.Sort(names)
	return names
}

// withoutNotes is a key specification without its prose.
func withoutNotes(spec testkit.Reply) string {
	wire := string(spec.Kind)
	for field := range slices.Chunk(spec.Items, 2) {
		if field[0].Text != "notes" {
			wire += field[0].Wire + field[1].Wire
		}
	}
	return wire
}

// TestCommandInfoAsInRedis compares subcommands one by one.
func TestCommandInfoAsInRedis(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol int) {
		p := runBoth(t).compare(t, protocol).connect()
		describe := func(conn testkit.Conn, name string) string {
			info := conn.Must("COMMAND", "INFO", name).Items[0].Items
			if len(info) != infoSubcommands+1 {
				t.Fatalf("COMMAND INFO %s has %d parts", name, len(info))
			}
			var wire strings.Builder
			for _, part := range info[:infoTips+1] {
				wire.WriteString(part.Wire)
			}
			wire.WriteByte(info[infoKeySpecs].Kind)
			for _, spec := range info[infoKeySpecs].Items {
				wire.WriteString(withoutNotes(spec))
			}
			return strings.ReplaceAll(wire.String(), "\r\n", " ")
		}
		for _, name := range p.sharedCommands() {
			if got, want := describe(p.ours, name), describe(p.redis, name); got != want {
				t.Errorf("COMMAND INFO %s\n  Redis %s\n  ours  %s", name, want, got)
			}
		}
	})
}

// TestWrongArityAsInRedis sends only counts that Redis refuses, so no command runs.
func TestWrongArityAsInRedis(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	for _, name := range p.sharedCommands() {
		arity := int(p.redis.Must("COMMAND", "INFO", name).Items[0].Items[infoArity].Int)
		counts := []int{arity - 1, arity + 1}
		if arity < 0 {
			counts = []int{-arity - 1}
		}
		words := strings.Split(name, "|")
		for _, count := range counts {
			if count >= len(words) {
				p.send(exactly, slices.Concat(words, slices.Repeat([]string{"x"}, count-len(words)))...)
			}
		}
	}
}

func TestGetKeysAsInRedis(t *testing.T) {
	both := runBoth(t)
	forEachDataTemplate(t, func(t *testing.T, g *generator, tmpl template) {
		p := both.compare(t, 2).connect()
		for range *sequencesFlag {
			args := g.spoil(g.command(tmpl))
			p.send(orderOfKeys(args), append([]string{"COMMAND", "GETKEYS"}, args...)...)
		}
	})
}

func TestCommandListFiltersAsInRedis(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	p.send(unordered, "COMMAND", "LIST", "FILTERBY", "PATTERN", "GET*")
	p.send(unordered, "COMMAND", "LIST", "FILTERBY", "ACLCAT", "bitmap")
	p.send(unordered, "COMMAND", "LIST", "FILTERBY", "ACLCAT", "transaction")
}

func TestSettingsAsInRedis(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol int) {
		p := runBoth(t).compare(t, protocol).connect()
		p.send(unorderedPairs, "CONFIG", "GET", "databases", "requirepass", "BIND", "save", "appendonly")
		p.same("CONFIG SET requirepass secret", "CONFIG GET requirep*", "PING", "AUTH wrong", "AUTH secret", "RESET", "PING", "AUTH secret")
		p.same(`CONFIG SET requirepass ""`, "RESET", "PING")
	})
}
