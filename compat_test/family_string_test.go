package compat_test

import (
	"runtime"
	"strings"
	"testing"
)

// What DIGEST gives for the values "a" and "1".
const (
	digestOfA = "e6c632b61e964e1f"
	digestOf1 = "65cd25028f98f158"
)

func stringFamily() family {
	const condition = "IFEQ <value>|IFNE <value>|IFDEQ <digest>|IFDNE <digest>"
	const pairs = "(1 <key> <value>|2 <key> <value> <key> <value>)"
	// Given a date that has passed, Redis's MSETEX stores the keys, and they expire when it gets round to them.
	const comingExpiry = "EX <seconds>|PX <milliseconds>|EXAT 4102444800|PXAT 4102444800500"
	integer := mostly(oneOf("0", "1", "-1", "2", "5", "-7", "10", "100"), oneOf(
		"9223372036854775807", "9223372036854775806", "-9223372036854775808", "-9223372036854775807", "4611686018427387904"))
	float := mostly(usualFloats(), oneOf("inf", "-inf", "nan", "1e5000", "1e-5000", "0x1p4", "1e", ".", " 1", "1 ", "-0", "+2", "1_0"))
	text := oneOf("a", "a", "1", "", "hello world", "\x00\xff\r\n", "\xff\xff", "007", "1700000000000000000", strings.Repeat("long ", 60))
	return family{
		name:      "strings",
		valueType: "string",
		sameValue: func(p *pair, key string) { p.send(exactly, "GET", key) },
		pools: map[string]pool{
			"integer": integer,
			"float":   float,
			"value":   func(g *generator) string { return pick(g, []pool{text, text, integer, integer, float})(g) },
			"digest":  mostly(oneOf(digestOfA, digestOf1, strings.ToUpper(digestOfA)), oneOf("0", "not hexadecimal!", digestOfA+"0")),
			"index":   mostly(oneOf("0", "1", "2", "5", "9", "17", "-1", "-2", "-3", "-9"), oneOf("400", "-400", "4294967296", "-4294967297")),
			"offset":  mostly(oneOf("0", "1", "3", "18", "40", "300"), oneOf("-1", "536870913")),
		},
		templates: []template{
			{"GET <key>", exactly},
			{"SET <key> <value>", exactly},
			{"SET <key> <value> [NX|XX|" + condition + "] [GET] [" + expiryOption + "|KEEPTTL]", exactly},
			{"SET <key> <value> {NX|XX|GET|KEEPTTL|PERSIST|(" + condition + ")|(" + expiryOption + ")}", exactly},
			{"(SETNX|GETSET|APPEND) <key> <value>", exactly},
			{"(SETEX <key> <seconds>|PSETEX <key> <milliseconds>) <value>", exactly},
			{"(GETDEL|STRLEN|DIGEST) <key>", exactly},
			{"DELEX <key> [" + condition + "]", exactly},
			{"GETEX <key> [" + expiryOption + "|PERSIST]", exactly},
			{"GETEX <key> {" + expiryOption + "|PERSIST|KEEPTTL}", exactly},
			{"MGET {<key>}", exactly},
			{"(MSET|MSETNX) {<key> <value>}", exactly},
			{"MSETEX " + pairs + " [NX|XX] [" + comingExpiry + "|KEEPTTL]", exactly},
			{"MSETEX " + pairs + " {NX|XX|GET|KEEPTTL|PERSIST|IFEQ a|(" + comingExpiry + ")}", exactly},
			{"LCS <key> <key> [{LEN|IDX|IDX|WITHMATCHLEN|MINMATCHLEN <index>}]", exactly},
			{"GETRANGE <key> <index> <index>", exactly},
			{"SETRANGE <key> <offset> <value>", exactly},
			{"(INCR|DECR) <key>", exactly},
			{"(INCRBY|DECRBY) <key> <integer>", exactly},
			{"INCRBYFLOAT <key> <float>", exactly},
			{"INCREX <key> [BYINT <integer>] [SATURATE] [LBOUND <integer>] [UBOUND <integer>] [(" + expiryOption + ") [ENX]|PERSIST]", exactly},
			{"INCREX <key> BYFLOAT <float> [SATURATE] [LBOUND <float>] [UBOUND <float>] [(" + expiryOption + ") [ENX]|PERSIST]", exactly},
			{"INCREX <key> {BYINT <integer>|BYFLOAT <float>|SATURATE|LBOUND <value>|UBOUND <value>|ENX|PERSIST|(" + expiryOption + ")}", exactly},
		},
	}
}

// usualFloats has inexact numbers only on x86-64. Redis adds in C's long
// double, whose precision depends on the processor.
func usualFloats() pool {
	exact := []string{"0", "1", "-1", "0.5", "-2.25", "10.5", "3e2"}
	if runtime.GOARCH != "amd64" {
		return oneOf(exact...)
	}
	return oneOf(append(exact, "0.1", "-0.3", "3.14159265358979323846", "1e-18", "1e30")...)
}

func TestCommonSubsequencesAsInRedis(t *testing.T) {
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		p := both.compare(t, 2+g.IntN(2)).connect()
		text := func() string {
			letters := make([]byte, g.IntN(pick(g, []int{4, 30, 1500})))
			for i := range letters {
				letters[i] = "aab\x00"[g.IntN(4)]
			}
			return string(letters)
		}
		for range 20 {
			p.send(exactly, "MSET", "a", text(), "b", text())
			p.same("LCS a b", "LCS a b LEN", "LCS a b IDX", "LCS b a IDX MINMATCHLEN 3 WITHMATCHLEN", "LCS a a IDX")
		}
	})
}
