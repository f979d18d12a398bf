package compat_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// element is a field or a member. The longest makes its collection large.
func element() pool {
	return mostly(oneOf("a", "b", "a:1", "1", "2", "-7", "10"),
		oneOf("", "01", "-0", "\x00\xff\r\n", "-9223372036854775808", "9223372036854775808", strings.Repeat("e", 64), strings.Repeat("e", 65)))
}

const collectionScanOptions = "[{MATCH <pattern>|COUNT <integer>|NOVALUES|TYPE hash}]"

// anyDrawn is for elements chosen at random. TestRandomElementsAsInRedis has which they may be.
func anyDrawn(p *pair, got, want testkit.Reply) bool {
	return want.Kind == '$' || want.Kind == ',' || itemsAgree(p, got, want, func(int) relaxation { return anyDrawn })
}

func hashFamily() family {
	const key = "(<key>|hash|hash)" // the shared keys are mostly strings
	return family{
		name:      "hashes",
		valueType: "hash",
		sameValue: func(p *pair, key string) { p.send(unorderedPairs, "HGETALL", key) },
		pools:     map[string]pool{"field": element(), "draws": oneOf("0", "1", "2", "1000", "-1", "-5")},
		templates: []template{
			{"(HSET|HMSET) " + key + " {<field> <value>}", exactly},
			{"HSET " + key + " {<field> <integer>}", exactly},
			{"HSETNX " + key + " <field> <value>", exactly},
			{"(HGET|HEXISTS|HSTRLEN) " + key + " <field>", exactly},
			{"(HMGET|HDEL) " + key + " {<field>}", exactly},
			{"HGETDEL " + key + " FIELDS (1|2 <field>|3 <field> <field>) <field>", exactly},
			{"HRANDFIELD " + key + " [<draws> [WITHVALUES]]", anyDrawn},
			{"HLEN " + key, exactly},
			// TestCollectionsAcrossTheirSizes has the order of a small hash, and what a scan finds.
			{"HGETALL " + key, unorderedPairs},
			{"(HKEYS|HVALS) " + key, unordered},
			{"HSCAN " + key + " <cursor> " + collectionScanOptions, anyItems},
			{"HINCRBY " + key + " <field> <integer>", exactly},
			{"HINCRBYFLOAT " + key + " <field> <float>", exactly},
		},
	}
}

// TestCollectionsAcrossTheirSizes grows and empties a hash or a set. For as long
// as Redis keeps it compact, the order of its elements must be Redis's too.
func TestCollectionsAcrossTheirSizes(t *testing.T) {
	both := runBoth(t)
	for _, tc := range []struct {
		name, add, remove, list, scan string
		anyOrder                      relaxation
		size                          int
	}{
		{"hash", "HSET k {<element> <integer>}", "HDEL", "HGETALL", "HSCAN", unorderedPairs, 530},
		{"hash with long values", "HSET k <element> <field>", "HDEL", "HGETALL", "HSCAN", unorderedPairs, 150},
		{"integers", "SADD k {<number>}", "SREM", "SMEMBERS", "SSCAN", unordered, 530},
		{"words", "SADD k {<element>|<number>}", "SREM", "SMEMBERS", "SSCAN", unordered, 150},
		{"integers and a rare word", "SADD k {<number>} [[[[[[<field>]]]]]]", "SREM", "SMEMBERS", "SSCAN", unordered, 200},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := both.compare(t, 3).connect()
			g := newGenerator(*seedFlag)
			g.pools["number"] = func(g *generator) string { return strconv.Itoa(g.IntN(8*tc.size) - tc.size) }
			g.pools["element"] = func(g *generator) string { return "a:" + g.pools["number"](g) }
			compare := func() (elements []string, size int) {
				if encoding := p.redis.Must("OBJECT", "ENCODING", "k"); encoding.Text == "hashtable" {
					elements = p.send(tc.anyOrder, tc.list, "k").Texts()
				} else {
					elements = p.send(exactly, tc.list, "k").Texts()
					p.same(tc.scan + " k 0 COUNT 1")
				}
				if tc.scan == "HSCAN" {
					return elements, len(elements) / 2
				}
				return elements, len(elements)
			}
			p.same("FLUSHALL")
			elements, size := compare()
			for ; size < tc.size; elements, size = compare() {
				p.send(exactly, g.command(template{syntax: tc.add})...)
				if size > 0 && g.oneIn(4) {
					p.send(exactly, tc.remove, "k", pick(g, elements))
				}
			}
			for range 10 {
				p.sameScan([]string{tc.scan, "k"}, g.command(template{syntax: "COUNT (7|50|1000) [MATCH <pattern>]"})...)
			}
			p.same("COPY k copy")
			for ; size > 0; elements, size = compare() {
				p.send(exactly, append([]string{tc.remove, "k"}, elements[:min(len(elements), 20)]...)...)
			}
			p.sameContents()
		})
	}
}
