package compat_test

import (
	"strconv"
	"strings"
	"testing"
)

// ownKeyOrAny gives a family a key that other families leave alone, so that its value can grow.
func ownKeyOrAny(own string) pool {
	return func(g *generator) string {
		if g.oneIn(2) {
			return own
		}
		return g.pools["key"](g)
	}
}

func numbered(prefix string, n int) pool {
	return func(g *generator) string { return prefix + strconv.Itoa(g.IntN(n)) }
}

func sortedSetFamily() family {
	const limit = "LIMIT <index> <index>"
	const input, aggregate = " (<zkey>|<zkey>|ranking2|set)", " [AGGREGATE (SUM|MIN|MAX|COUNT)]"
	const inputs = " (1" + input + "|2" + input + input + "|3" + input + input + input + ")"
	const weighted = " (1" + input + " [WEIGHTS <score>]|2" + input + input + " [WEIGHTS <score> <score>]|3" +
		input + input + input + " [WEIGHTS <score> <score> <score>])"
	return family{
		name:      "sortedsets",
		valueType: "zset",
		sameValue: func(p *pair, key string) { p.send(exactly, "ZRANGE", key, "0", "-1", "WITHSCORES") },
		pools: map[string]pool{
			"zkey": ownKeyOrAny("ranking"),
			// The long member ends the compact form.
			"zmember": mostly(numbered("m", 12), oneOf("", "\x00\xff\r\n", "10", "9", "nx", strings.Repeat("m", 64), strings.Repeat("m", 65))),
			"score": mostly(oneOf("0", "1", "2", "3", "-1", "2.5", "0.1", "1700000000123.456", "inf", "-inf"),
				oneOf("-0", "+inf", "1e308", "5e-324", "1e17", "0x1p4", "nan", "1e999", "1e-999", " 1", "1 ", "")),
			"scorebound": func(g *generator) string { return pick(g, []string{"", "", "("}) + g.pools["score"](g) },
		},
		templates: []template{
			{"ZADD <zkey> {<score> <zmember>} {<score> <zmember>}", exactly},
			{"ZADD <zkey> [NX|XX] [GT|LT] [CH] {<score> <zmember>}", exactly},
			{"ZADD <zkey> {NX|XX|GT|LT|CH|INCR|INCR} <score> <zmember>", exactly},
			{"ZINCRBY <zkey> <score> <zmember>", exactly},
			{"(ZREM|ZMSCORE) <zkey> {<zmember>}", exactly},
			{"(ZCARD <zkey>|ZSCORE <zkey> <zmember>)", exactly},
			{"(ZCOUNT|ZREMRANGEBYSCORE) <zkey> <scorebound> <scorebound>", exactly},
			{"(ZRANK|ZREVRANK) <zkey> <zmember> [WITHSCORE]", exactly},
			{"(ZRANGE|ZREVRANGE) <zkey> <index> <index> [WITHSCORES]", exactly},
			{"(ZRANGE|ZREVRANGE|ZRANGEBYSCORE) <zkey> <index> <index> {REV|BYSCORE|BYLEX|WITHSCORES|" + limit + "}", exactly},
			{"ZRANGE <zkey> <scorebound> <scorebound> BYSCORE [REV] [" + limit + "] [WITHSCORES]", exactly},
			// Other names mean something only if all scores are equal: TestRangesByNameAsInRedis has them.
			{"ZRANGE <zkey> (-|+) (-|+) BYLEX [REV] [" + limit + "]", exactly},
			{"(ZRANGEBYLEX|ZREVRANGEBYLEX) <zkey> (-|+) (-|+) [WITHSCORES|REV|" + limit + "|" + limit + "]", exactly},
			{"(ZLEXCOUNT|ZREMRANGEBYLEX) <zkey> (-|+) (-|+)", exactly},
			{"ZRANGESTORE (<zkey>|ranking2) <zkey> <index> <index> [REV|REV|WITHSCORES|" + limit + "]", exactly},
			{"ZRANGESTORE (<zkey>|ranking2) <zkey> (<scorebound> <scorebound> BYSCORE|(-|+) (-|+) BYLEX) [REV] [" + limit + "]", exactly},
			{"ZRANDMEMBER <zkey> [<draws> [WITHSCORES]]", anyDrawn},
			{"(ZRANGEBYSCORE|ZREVRANGEBYSCORE) <zkey> <scorebound> <scorebound> [WITHSCORES] [" + limit + "]", exactly},
			{"ZREMRANGEBYRANK <zkey> <index> <index>", exactly},
			{"ZADD ranking2 {<score> <zmember>} {<score> <field>}", exactly},
			{"(ZUNION|ZINTER)" + weighted + aggregate + " [WITHSCORES]", exactly},
			{"(ZUNIONSTORE|ZINTERSTORE) (<zkey>|ranking2)" + weighted + aggregate, exactly},
			{"(ZDIFF" + inputs + " [WITHSCORES]|ZDIFFSTORE (<zkey>|ranking2)" + inputs + ")", exactly},
			{"ZINTERCARD" + inputs + " [LIMIT <index>]", exactly},
			{"(ZUNION|ZINTER|ZDIFF|ZINTERCARD|ZINTERSTORE <zkey>|ZDIFFSTORE <zkey>)" + inputs + " {WEIGHTS {<score>}|AGGREGATE MAX|WITHSCORES|LIMIT 1}", exactly},
			{"(ZPOPMIN|ZPOPMAX) <zkey> [<index>]", exactly},
			{"(BZPOPMIN|BZPOPMAX) {<zkey>} <timeout>", exactly},
			{"(ZMPOP|BZMPOP <timeout>) (1 <zkey>|2 <zkey> <zkey>) (MIN|MAX) [COUNT <index>]", exactly},
			{"ZSCAN <zkey> <cursor> [{MATCH <pattern>|COUNT <integer>|NOVALUES}]", anyItems}, // TestLargeSortedSetsAsInRedis has the members
		},
	}
}

// orderOfKeys is for COMMAND GETKEYS. Given a number such as "+1", which the command
// will refuse, Redis names the destination of ZUNIONSTORE and its like last.
func orderOfKeys(args []string) relaxation {
	if len(args) > 2 && strings.HasSuffix(strings.ToUpper(args[0]), "STORE") && len(args[2]) > 1 {
		return unordered
	}
	return exactly
}

// runOnLarge sends each of the templates to a key that fill has just made large.
func (p *pair) runOnLarge(g *generator, fill string, templates []template) {
	p.t.Helper()
	for _, tmpl := range templates {
		p.send(exactly, g.command(template{syntax: fill})...)
		p.send(tmpl.relax, g.command(tmpl)...)
	}
}

func TestLargeSortedSetsAsInRedis(t *testing.T) {
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		p := both.compare(t, 2+g.IntN(2)).connect()
		g.pools["zkey"], g.pools["zmember"] = oneOf("z"), numbered("m", 1500)
		g.pools["score"] = mostly(numbered("", 300), numbered("0.", 1000))
		g.pools["index"] = mostly(numbered("", 200), numbered("-1", 100))
		p.same("FLUSHALL")
		p.runOnLarge(g, "ZADD z"+strings.Repeat(" <score> <zmember>", 100), sortedSetFamily().templates)
		p.sameScan([]string{"ZSCAN", "z"}, g.command(template{syntax: "COUNT (7|50) [MATCH m1*]"})...)
		p.same("COPY z copy", "ZPOPMIN z 3")
		p.sameContents()
	})
}

func TestRangesByNameAsInRedis(t *testing.T) {
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		p := both.compare(t, 2).connect()
		g.pools["zmember"] = mostly(numbered("", 400), oneOf("", "\x00", "\xff", "-", "(1"))
		g.pools["name"] = mostly(func(g *generator) string { return pick(g, []string{"[", "("}) + g.pools["zmember"](g) }, oneOf("-", "+", "", "+1"))
		p.same("FLUSHALL")
		for range 20 {
			p.runOnLarge(g, "ZADD z"+strings.Repeat(" 0 <zmember>", 5), []template{
				{"ZRANGE z <name> <name> BYLEX [REV] [LIMIT <index> <index>]", exactly},
				{"(ZLEXCOUNT z <name> <name>|(ZRANGEBYLEX|ZREVRANGEBYLEX) z <name> <name> [LIMIT <index> <index>])", exactly},
				{"ZRANGESTORE part z <name> <name> BYLEX [REV] [LIMIT <index> <index>]", exactly},
			})
			p.same("ZRANGE part 0 -1 WITHSCORES", "COPY z rest REPLACE")
			p.send(exactly, g.command(template{syntax: "ZREMRANGEBYLEX rest <name> <name>"})...)
			p.same("ZRANGE rest 0 -1")
		}
	})
}
