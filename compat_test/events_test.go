package compat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// sameEvents compares what a subscriber has been sent since the last time.
func (p *pair) sameEvents(keep func(frame testkit.Reply) bool) {
	p.t.Helper()
	got, want := p.exchange(nil)
	list := func(frames []testkit.Reply) string {
		var events []string
		for _, frame := range frames {
			if keep(frame) {
				events = append(events, joinWords(frame.Texts()[2:]))
			}
		}
		return strings.Join(events, "; ")
	}
	if list(got) != list(want) {
		p.fail(list(got), list(want))
	}
}

func isMiss(frame testkit.Reply) bool { return strings.Contains(frame.Wire, "keymiss") }

func TestEveryCommandAnnouncesWhatRedisDoes(t *testing.T) {
	both := runBoth(t, "--notify-keyspace-events", "AKEnocmSTIV")
	fill := []template{{"SET <key> <value> [EX <seconds>]", exactly}}
	for _, f := range families() {
		if f.name == "transactions" || f.name == "connection" {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			forEachSeed(t, func(t *testing.T, g *generator) {
				c := both.compare(t, 2+g.IntN(2))
				sender, listener := c.connect(), c.connect()
				sender.same("FLUSHALL")
				listener.same("PSUBSCRIBE __*")
				groups := [][]template{f.templates, f.templates, slices.Concat(fill, fill, dataTemplates()), fill}
				for range sequenceLength {
					tmpl := pick(g, pick(g, groups))
					reply := sender.sendRandom(tmpl.relax, g.command(tmpl))
					// A command that fails announces its missing keys all the same.
					listener.sameEvents(func(frame testkit.Reply) bool { return !reply.IsError() || !isMiss(frame) })
				}
			})
		})
	}
}

func TestEventsAreChosenAsInRedis(t *testing.T) {
	a := runBoth(t).gather(t, 2, 3)
	a.play(exactly, "2: PSUBSCRIBE __*")
	for _, letters := range []string{"", "A", "K", "KA", "Eg", "E$", "Kl", "Eh", "hS", "hT", "hI", "hV", "gSTIV", "Em", "En", "Eo", "Ec", "KEtda", "E?", `g$lshzxetdaE`} {
		a.play(exactly, `1: CONFIG SET notify-keyspace-events "`+letters+`"`, "1: CONFIG GET notify-keyspace-events",
			"1: GET a ; RPUSH a x ; SET a 1 EX 1000 ; DEL a", `1: HSET "h|\n" f 1 "g,:" 2 f 3 ; HSET h f 1 ; HDEL h none f ; FLUSHALL`,
			"2: MULTI ; SELECT 2 ; INCR own ; SELECT 0 ; EXEC")
	}
}
