package compat_test

import (
	"strconv"
	"strings"
	"testing"
)

func setFamily() family {
	const key = "(<key>|set|set)" // the shared keys are mostly strings
	const either = "(<key>|set|set|set2|set2)"
	return family{
		name:      "sets",
		valueType: "set",
		sameValue: func(p *pair, key string) { p.send(unordered, "SMEMBERS", key) },
		templates: []template{
			{"SADD " + key + " {<field>}", exactly},
			{"SADD " + key + " {<integer>}", exactly},
			{"(SREM|SMISMEMBER) " + key + " {<field>|<integer>}", exactly},
			{"SISMEMBER " + key + " (<field>|<integer>)", exactly},
			{"SCARD " + key, exactly},
			{"SADD set2 {<field>|<integer>}", exactly},
			// TestSetAlgebraAsInRedis has the order of small results.
			{"(SUNION|SINTER|SDIFF) {" + either + "}", unordered},
			{"(SUNIONSTORE|SINTERSTORE|SDIFFSTORE) " + either + " {" + either + "}", exactly},
			{"SINTERCARD (1|2 " + either + ") " + either + " [{LIMIT <index>}]", exactly},
			// TestCollectionsAcrossTheirSizes has the order of a small set, and what a scan finds.
			{"SMEMBERS " + key, unordered},
			{"SSCAN " + key + " <cursor> " + collectionScanOptions, anyItems},
			{"SMOVE " + either + " " + either + " (<field>|<integer>)", exactly},
			{"SRANDMEMBER " + key + " [<draws>]", anyDrawn},
			// All or nothing, so that the sets stay equal. TestPopLeavesWhatItDoesNotReturn has the rest.
			{"SPOP " + key + " (0|0|-1|1000)", unordered},
		},
	}
}

// popsAtRandom recognizes what a mistake can make of the template of SPOP.
func popsAtRandom(args []string) bool { return strings.EqualFold(args[0], "SPOP") && len(args) == 2 }

func TestPopLeavesWhatItDoesNotReturn(t *testing.T) {
	both := runBoth(t)
	inBothProtocols(t, func(t *testing.T, protocol int) {
		p := both.compare(t, protocol).connect()
		g := newGenerator(*seedFlag)
		for _, prefix := range []string{"", "word", strings.Repeat("long", 20)} {
			add := []string{"SADD", "k"}
			for i := range 100 {
				add = append(add, prefix+strconv.Itoa(i))
			}
			p.send(exactly, add...)
			for p.send(exactly, "EXISTS", "k").Int == 1 {
				reply := p.ours.Must(g.command(template{syntax: "SPOP k [1|2|9]"})...)
				popped := reply.Texts()
				if reply.Kind == '$' {
					popped = []string{reply.Text}
				}
				if removed := p.redis.Must(append([]string{"SREM", "k"}, popped...)...).Int; removed != int64(len(popped)) {
					t.Fatalf("only %d of %q were members", removed, popped)
				}
				p.send(unordered, "SMEMBERS", "k")
			}
		}
	})
}
