package compat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	sequenceLength = 200
	connections    = 3
)

func forEachSeed(t *testing.T, test func(t *testing.T, g *generator)) {
	t.Helper()
	for i := range *sequencesFlag {
		seed := *seedFlag + i
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) { test(t, newGenerator(seed)) })
	}
}

// dataTemplates are those of the commands that read or write keys.
func dataTemplates() []template {
	var templates []template
	for _, f := range families() {
		if f.name != "transactions" && f.name != "connection" {
			templates = append(templates, f.templates...)
		}
	}
	return templates
}

func forEachDataTemplate(t *testing.T, test func(t *testing.T, g *generator, tmpl template)) {
	t.Helper()
	for i, tmpl := range dataTemplates() {
		name, _, _ := strings.Cut(tmpl.syntax, " ")
		t.Run(name, func(t *testing.T) { test(t, newGenerator(*seedFlag<<16+uint64(i)), tmpl) })
	}
}

// runRandom sends one sequence over several connections. Each command comes
// from one of the groups, all of which are equally likely.
func (c *comparison) runRandom(g *generator, groups ...[]template) {
	c.t.Helper()
	pairs := make([]*pair, connections)
	for i := range pairs {
		pairs[i] = c.connect()
	}
	p := pairs[0]
	for range sequenceLength {
		if g.oneIn(4) {
			p = pick(g, pairs)
		}
		tmpl := pick(g, pick(g, groups))
		args := g.command(tmpl)
		if g.oneIn(6) {
			args = g.spoil(args)
		}
		p.sendRandom(tmpl.relax, args)
	}
}

func TestRandomSequences(t *testing.T) {
	both := runBoth(t)
	var everything []template
	for _, f := range families() {
		everything = append(everything, f.templates...)
	}
	// Other families need keys to work on.
	fill := []template{{"SET <key> <value>", exactly}}
	background := slices.Concat(everything, slices.Repeat(fill, len(everything)/2))
	for _, f := range families() {
		t.Run(f.name, func(t *testing.T) {
			inBothProtocols(t, func(t *testing.T, protocol int) {
				forEachSeed(t, func(t *testing.T, g *generator) {
					c := both.compare(t, protocol)
					auditor := c.connect()
					auditor.same("FLUSHALL")
					c.runRandom(g, f.templates, background)
					auditor.sameContents()
				})
			})
		})
	}
}

// TestFiltersAreOfTheWrongType holds a filter where Redis, which has none, holds a stream.
func TestFiltersAreOfTheWrongType(t *testing.T) {
	both := runBoth(t)
	forEachDataTemplate(t, func(t *testing.T, g *generator, tmpl template) {
		p := both.compare(t, 2).connect()
		g.pools["key"] = oneOf("filter", "filter", "text", "missing")
		for range *sequencesFlag {
			args := g.command(tmpl)
			if args[0] == "TYPE" || args[0] == "COPY" {
				continue // particular to the type: bloom.txt has them
			}
			p.same("SELECT 0", "FLUSHALL", "SET text 1")
			p.ours.Must("BF.ADD", "filter", "item")
			p.redis.Must("XADD", "filter", "*", "field", "item")
			p.sendRandom(tmpl.relax, args)
			p.same("STRLEN filter", "EXISTS filter", "GET text", "GET missing")
		}
	})
}
