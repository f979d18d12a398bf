package compat_test

import (
	"slices"
	"testing"
)

func transactionFamily() family {
	return family{
		name: "transactions",
		templates: []template{
			{"MULTI", exactly},
			{"EXEC", asQueued},
			{"EXEC", asQueued},
			{"WATCH {<key>}", exactly},
			{"(DISCARD|UNWATCH|NOSUCH <value>)", exactly},
		},
	}
}

// TestWatchNoticesWhatRedisNotices puts each command between WATCH and EXEC,
// since some count as a change although they change nothing, and others do not.
func TestWatchNoticesWhatRedisNotices(t *testing.T) {
	both := runBoth(t)
	forEachDataTemplate(t, func(t *testing.T, g *generator, tmpl template) {
		c := both.compare(t, 2)
		watcher, writer := c.connect(), c.connect()
		for range 2 * *sequencesFlag {
			writer.same("SELECT 0", "FLUSHALL")
			writer.send(exactly, g.command(template{syntax: "MSET a <value> {<key> <value>}"})...)
			writer.send(exactly, g.command(template{syntax: "EXPIRE <key> <seconds>"})...)
			args := g.command(tmpl)
			watcher.send(exactly, g.command(template{syntax: "SELECT (0|0|0|1)"})...)
			watcher.send(exactly, "WATCH", pick(g, append(slices.Clone(args[1:min(len(args), 2)]), "a", "b")))
			writer.sendRandom(tmpl.relax, args)
			watcher.same("MULTI", "EXEC")
		}
	})
}
