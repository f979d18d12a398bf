package compat_test

import (
	"strconv"
	"strings"
	"testing"
)

// Elements whose hashes have the highest rank that the sparse form holds, the one above it, and the highest of all.
const (
	ofRank32 = "\x5d\x61\x68\xbf\x3a\xfe\xc0\x0a"
	ofRank33 = "\x49\x9b\xde\x5f\x61\xa0\x9c\x55"
	ofRank51 = "\x22\x95\xe7\x76\xdc\x15\xca\x3f"
)

func hyperLogLogFamily() family {
	own := oneOf("visits", "views", "clicks")
	return family{
		name: "hyperloglogs",
		pools: map[string]pool{
			"sketch":    own,
			"anysketch": mostly(own, func(g *generator) string { return g.pools["key"](g) }),
			"visitor":   mostly(numbered("v", 200), oneOf("", "a", strings.Repeat("long", 20), ofRank32, ofRank33, ofRank51)),
		},
		templates: []template{
			{"PFADD <sketch> [{{<visitor>}}]", exactly},
			// Other families damage these. Redis keeps the elements that it has added before it notices.
			{"PFADD <key> [<visitor>]", exactly},
			{"PFCOUNT <anysketch>", exactly},
			{"PFCOUNT {<anysketch>}", exactly},
			{"PFMERGE <anysketch> [{<anysketch>}]", exactly},
			{"(GET|GET|DEL) <sketch>", exactly},
		},
	}
}

func TestGrowingHyperLogLogsHaveRedissBytes(t *testing.T) {
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		p := both.compare(t, 2).connect()
		g.pools["visitor"] = numbered("v", 1_000_000)
		add := template{syntax: "PFADD <sketch>" + strings.Repeat(" <visitor>", pick(g, []int{20, 200, 1000}))}
		p.same("FLUSHALL", "CONFIG SET hll-sparse-max-bytes "+pick(g, []string{"0", "300", "3000", "100000"}))
		for range 20 {
			args := g.command(add)
			p.send(exactly, args...)
			p.send(exactly, "GET", args[1])
			p.send(exactly, g.command(template{syntax: "(PFCOUNT {<sketch>}|PFMERGE (merged|<sketch>) <sketch>|DEL merged)"})...)
		}
		p.sameContents()
	})
}

func TestAHyperLogLogTurnsDenseWhenRedissDoes(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	for limit := 15; limit < 40; limit++ {
		p.same("FLUSHALL", "CONFIG SET hll-sparse-max-bytes "+strconv.Itoa(limit))
		for i := range 10 {
			p.same("PFADD h "+strconv.Itoa(i), "STRLEN h")
		}
	}
}

func TestDamagedHyperLogLogsAsInRedis(t *testing.T) {
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		p := both.compare(t, 2).connect()
		send := func(syntaxes ...string) {
			for _, syntax := range syntaxes {
				p.send(exactly, g.command(template{syntax: syntax})...)
			}
		}
		for range 30 {
			const headerSize = 16
			send("FLUSHALL", "PFADD h {{<visitor>}}", "(PFCOUNT h|PING)")
			place := g.IntN(2 * headerSize)
			p.send(exactly, "SETRANGE", "h", strconv.Itoa(place), string([]byte{byte(g.IntN(256))}))
			if place >= headerSize {
				// If the string ends in the middle of a run, Redis writes past its end.
				p.send(exactly, "APPEND", "h", "\x00")
			}
			send("(PFCOUNT h [none]|PFMERGE h|PFMERGE other h)", "PFADD h <visitor>", "PFCOUNT h", "MGET h other")
		}
	})
}

func TestAStoredCountIsAChangeAsInRedis(t *testing.T) {
	tracked(t, runBoth(t), "", func(a *audience) {
		a.play(exactly, "2: PFADD h a", "1: GET h", "2: PFCOUNT h none", "2: PFCOUNT h", "1: PFCOUNT h", "2: PFCOUNT h", "2: PFADD h b",
			"1: PFCOUNT h", "2: PFADD h c", "1: WATCH h", "2: PFCOUNT h", "1: MULTI ; EXEC")
	})
}
