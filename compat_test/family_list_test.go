package compat_test

import (
	"strings"
	"testing"
)

func listFamily() family {
	return family{
		name:      "lists",
		valueType: "list",
		sameValue: func(p *pair, key string) { p.send(exactly, "LRANGE", key, "0", "-1") },
		pools: map[string]pool{
			"lkey":    ownKeyOrAny("queue"),
			"timeout": mostly(oneOf("0", "1", "0.5"), oneOf("-1", "-0.0001", "1e100", "-inf", "nan", "9223372036854775", "0x1p-2", "1e-4000")),
			"element": mostly(oneOf("a", "b", "1", "01"), oneOf("", "\x00\xff\r\n", strings.Repeat("e", 200), strings.Repeat("e", 9000))),
		},
		templates: []template{
			{"LPUSH <lkey> {{<element>}}", exactly},
			{"RPUSH <lkey> {{<element>}}", exactly},
			{"(LPOP|RPOP) <lkey> [<index>]", exactly},
			{"(LLEN <lkey>|LINDEX <lkey> <index>)", exactly},
			{"(LSET|LREM) <lkey> <index> <element>", exactly},
			{"LRANGE <lkey> <index> <index>", exactly},
			{"(LPUSHX|RPUSHX) <lkey> {<element>}", exactly},
			{"LINSERT <lkey> (BEFORE|AFTER) <element> <element>", exactly},
			{"LPOS <lkey> <element> [{RANK <index>|COUNT <index>|MAXLEN <index>}]", exactly},
			{"(LMOVE <lkey> <lkey> (LEFT|RIGHT) (LEFT|RIGHT)|RPOPLPUSH <lkey> <lkey>)", exactly},
			{"(BLMOVE <lkey> <lkey> (LEFT|RIGHT) (LEFT|RIGHT)|BRPOPLPUSH <lkey> <lkey>) <timeout>", exactly},
			{"(BLPOP|BRPOP) {<lkey>} <timeout>", exactly},
			{"(LMPOP|BLMPOP <timeout>) (1 <lkey>|2 <lkey> <lkey>) (LEFT|RIGHT) [COUNT <index>]", exactly},
			// It always removes something: if not, Redis breaks a WATCH all the same.
			{"LTRIM <lkey> (1|2|5) <index>", exactly},
		},
	}
}

func TestLargeListsAsInRedis(t *testing.T) {
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		p := both.compare(t, 2+g.IntN(2)).connect()
		g.pools["lkey"] = oneOf("l")
		g.pools["index"] = mostly(numbered("", 300), numbered("-1", 100))
		templates := append(listFamily().templates, template{"LTRIM l <index> <index>", exactly})
		g.Shuffle(len(templates), func(i, j int) { templates[i], templates[j] = templates[j], templates[i] })
		p.same("FLUSHALL")
		p.runOnLarge(g, "(LPUSH|RPUSH) l"+strings.Repeat(" <element>", 150), templates)
		p.same("COPY l copy", "LPOP l 3")
		p.sameContents()
	})
}
