package compat_test

import (
	"fmt"
	"strings"
	"testing"
)

func keyFamily() family {
	return family{
		name: "keys",
		pools: map[string]pool{
			// Few keys, so that commands meet each other's.
			"key":     mostly(oneOf("a", "b", "c", "user:1"), oneOf("", "A", "\x00\xff\r\n", "[a]", strings.Repeat("k", 300))),
			"db":      mostly(oneOf("0", "0", "1", "15"), oneOf("16", "-1", "2147483648")),
			"cursor":  mostly(oneOf("0"), oneOf("-1", "18446744073709551615", "18446744073709551616")),
			"pattern": randomPattern,
		},
		templates: []template{
			{"(DEL|UNLINK) {<key>}", exactly},
			{"(EXISTS|TOUCH) {<key>}", exactly},
			{"TYPE <key>", exactly},
			{"(RENAME|RENAMENX) <key> <key>", exactly},
			{"COPY <key> <key> [{DB <db>|REPLACE}]", exactly},
			{"MOVE <key> <db>", exactly},
			{"SWAPDB <db> <db>", exactly},
			{"KEYS <pattern>", unordered},
			{"SCAN <cursor> [{MATCH <pattern>|COUNT <integer>|TYPE (string|hash|nosuch)}]", anyItems}, // TestScanFindsWhatRedisFinds has the keys
			{"RANDOMKEY", anyValue},
			{"(DBSIZE|SELECT <db>)", exactly},
			{"(DBSIZE|DBSIZE|(FLUSHDB|FLUSHALL) [SYNC|ASYNC])", exactly},
		},
	}
}

func randomPattern(g *generator) string {
	var pattern strings.Builder
	for range 1 + g.IntN(4) {
		pattern.WriteString(pick(g, []string{"*", "*", "*", "?", "a", "1", ":", "[a-c]", "[c-a]", "[^a]", "[", "]", "^", "-", `\`}))
	}
	return pattern.String()
}

func TestScanFindsWhatRedisFinds(t *testing.T) {
	p := runBoth(t).compare(t, 2).connect()
	g := newGenerator(*seedFlag)
	for i := range 300 {
		p.send(exactly, "SET", fmt.Sprintf("%c:%d", 'a'+i%5, i), "v")
		p.send(exactly, "SET", randomPattern(g), "v")
	}
	for range 100 {
		p.sameScan([]string{"SCAN"}, g.command(template{syntax: "COUNT (7|50|1000) [MATCH <pattern>] [TYPE (string|STRING|hash)]"})...)
		p.send(unordered, "KEYS", randomPattern(g))
		p.send(exactly, "EXISTS", p.ours.Must("RANDOMKEY").Text)
	}
}
