package compat_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

const sortOptions = "ASC|DESC|LIMIT <index> <index>|GET <sortpattern>"

// sortFamily has keys of its own, which stay small and hold no zero byte. Redis has no fixed order for a large
// set that is not sorted, or for equal weights under ALPHA, and ALPHA without STORE stops at a zero byte.
// SORT also ends the compact form of a sorted set there, after which a score of -0 keeps its sign.
func sortFamily() family {
	// Redis looks up the weights of a sorted set, and so announces the missing ones, in no fixed order.
	const byPatterns = "((ids:list|ids:set) [{" + sortOptions + "|BY <sortpattern>}]|ids:zset [{" + sortOptions + "|BY nosort}])"
	return family{
		name: "sort",
		pools: map[string]pool{
			"sortable": oneOf("ids:list", "ids:set", "ids:zset"),
			"id":       mostly(oneOf("1", "2", "3", "10", "-1", "1.0", "2e0"), oneOf("1", "inf", "0x10", "a", "")),
			"weight":   mostly(oneOf("1", "2", "2.0", "-5", "1e3"), oneOf("7", "-inf", "heavy", "")),
			"sortpattern": mostly(oneOf("#", "w:*", "h:*->f", "nosort"),
				oneOf("*", "h:*", "w:*->f", "h:*->", "h:*->g", "h->f*", "w:**", "h:*->f->f")),
		},
		templates: []template{
			{"(RPUSH ids:list {<id>}|SADD ids:set {<id>}|ZUNIONSTORE ids:zset 2 ids:set ids:zset)", exactly},
			{"(SET w:1 <weight>|SET w:2 <weight>|SET w:10 <weight>|HSET (h:1|h:3|h:-1) f <weight>|DEL <sortable>)", exactly},
			{"SORT " + byPatterns + " [STORE (<key>|ids:list)]", exactly},
			{"SORT_RO " + byPatterns, exactly},
			{"(SORT|SORT_RO) <sortable> ALPHA [{" + sortOptions + "|STORE <key>}]", exactly},
			{"SORT (queue|set|hash|visits) [{" + sortOptions + "}] [STORE <key> [ALPHA]]", exactly},
		},
	}
}

func TestLargeSortsAsInRedis(t *testing.T) {
	const size = 5000
	p := runBoth(t).compare(t, 3).connect()
	g := newGenerator(*seedFlag)
	fills := [][]string{{"RPUSH", "ids:list"}, {"SADD", "ids:set"}, {"ZADD", "ids:zset"}, {"MSET"}}
	for i, n := range g.Perm(size) {
		id := strconv.Itoa(n)
		fills[0], fills[1] = append(fills[0], id), append(fills[1], id)
		fills[2] = append(fills[2], strconv.Itoa(i%100), id)
		if i > 0 {
			fills[3] = append(fills[3], "w:"+id, strconv.Itoa(i))
		}
	}
	for _, fill := range fills {
		p.send(exactly, fill...)
	}
	g.pools["index"] = mostly(numbered("", size), oneOf("-1", "0", "9223372036854775807"))
	for range 10 * *sequencesFlag {
		p.send(exactly, g.command(template{syntax: "SORT (<sortable> [BY w:*]|(ids:list|ids:zset) BY nosort) [ALPHA] [{" + sortOptions + "}] [STORE out]"})...)
		p.same("LRANGE out 0 -1")
	}
}

func TestSortInScriptsAndTransactionsAsInRedis(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, protocol int) {
		p := runBoth(t).compare(t, protocol).connect()
		p.same("SADD s b 10 a 9", "MSET w:a 2 w:b 1")
		for _, request := range []string{"SORT s BY nosort", "SORT_RO s BY nosort DESC LIMIT 1 2", "SORT_RO s BY w:* GET w:* GET #", "SORT s BY w:* STORE out"} {
			for _, eval := range []string{"EVAL", "EVAL_RO"} {
				p.same(eval + ` "return redis.pcall(unpack(ARGV))" 0 ` + request)
			}
			p.same("MULTI", "SET w:9 3", request, "EXEC")
		}
	})
}

func TestSortKeepsToAccessRulesAsInRedis(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	p.same("RPUSH list 2 1", "MSET w:1 5 w:2 4")
	for _, keys := range []string{"~*", "~list", "~list ~w:* ~out", "%R~*", "%R~* %W~out", "%W~* %R~list", "%R~list %R~out"} {
		p.same(fmt.Sprint("ACL SETUSER u on nopass +@all resetkeys ", keys), "AUTH u x")
		for _, options := range []string{"", "BY nosort", "BY w:*", "GET #", "GET w:* junk", "STORE out", "STORE out STORE other"} {
			request := strings.TrimSpace("list " + options)
			p.same("SORT "+request, "SORT_RO "+request, `EVAL "return redis.pcall('sort', unpack(ARGV))" 0 `+request)
		}
	}
}

func TestSortIsTrackedAsInRedis(t *testing.T) {
	tracked(t, runBoth(t), "", func(a *audience) {
		a.play(exactly, "2: RPUSH l 1", "1: SORT l", "2: RPUSH l 2", "1: SORT_RO l BY w:* GET w:*", "2: SET w:1 1", "2: RPUSH l 3",
			"1: LLEN out", "2: SORT l STORE out", "1: LLEN out", "2: SORT none STORE out")
	})
}
