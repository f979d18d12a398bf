package limit

import (
	"strconv"
	"strings"
	"testing"
)

// trickyWord is one that a caller may choose, and that looks like an option.
func trickyWord(g traffic) string {
	return oneOf(g, "k", "peek", "PEEK", "id", "ID", "cost", "maxwait", "at", "all", "tz")
}

func randomRuleWords(g traffic) string {
	rule := oneOf(g, "BUCKET 5 10", "BUCKET 5 10 CAPACITY 1 WARMUP 1", "LEAKY 1 1 QUEUE 0", "FIXED 1 1000000000000",
		"SLIDING 1 1 CELLS 100 WEIGHTED", "FIXED 1 peek", "QUOTA 1 DAY", "QUOTA 1 month STARTS 31 TZ UTC", "QUOTA 1 DAY TZ "+trickyWord(g),
		"CONCURRENT 1 1 ID "+trickyWord(g), "concurrent 1 1 COST 2 id "+trickyWord(g))
	return rule + someOf(g, "COST -1", "SHADOW", "PENALTY 1", "PENALTY 1 UPTO 2", trickyWord(g))
}

func randomCallWords(g traffic) string {
	return someOf(g, "Peek", "peek", "MAXWAIT 9", "FORCE", "AT 0", "ALL", trickyWord(g))
}

// someOf gives a few of the phrases in any order, each after a space.
func someOf(g traffic, phrases ...string) (line string) {
	for _, i := range g.Perm(len(phrases))[:g.IntN(4)] {
		line += " " + phrases[i]
	}
	return line
}

// forLines parses random lines. peeks decides whether a user who may only read can send one.
func forLines(t *testing.T, line func(traffic) string, peeks func([][]byte) bool, parse func([][]byte) (peek bool, err error)) {
	forSeeds(t, "line", 1, func(t *testing.T, g traffic) {
		parsed := map[bool]int{}
		for range 5000 {
			args := fields(line(g))
			foretold := peeks(args)
			peek, err := parse(args)
			if err != nil {
				continue
			}
			if foretold != peek {
				t.Fatalf("%s: Peek is %t, but was foretold to be %t", args, peek, foretold)
			}
			parsed[peek]++
		}
		if min(parsed[true], parsed[false]) < 200 {
			t.Errorf("only %d peeks and %d charges parsed", parsed[true], parsed[false])
		}
	})
}

func peeking(parse func(*Request, [][]byte, *Calendars) error) func([][]byte) (bool, error) {
	var r Request
	return func(args [][]byte) (bool, error) {
		err := parse(&r, args, &testCalendars)
		return r.Peek, err
	}
}

func TestPeeksAgrees(t *testing.T) {
	forLines(t, func(g traffic) string {
		keyCount := 1 + g.IntN(2)
		keys, rules := "", ""
		for range keyCount {
			keys, rules = keys+" "+trickyWord(g), rules+" "+randomRuleWords(g)
		}
		return strconv.Itoa(keyCount) + keys + rules + randomCallWords(g)
	}, Peeks, peeking((*Request).Parse))
}

func TestPeeksOneAgrees(t *testing.T) {
	forLines(t, func(g traffic) string {
		return trickyWord(g) + " " + randomRuleWords(g) + randomCallWords(g)
	}, PeeksOne, peeking((*Request).ParseOne))
}

func TestCheckPeeksAgrees(t *testing.T) {
	var r PolicyRequest
	forLines(t, func(g traffic) string {
		options := someOf(g, "PEEK", "MAXWAIT 0", "id "+trickyWord(g), "COST "+trickyWord(g)+" 1", "cost "+trickyWord(g)+" -1", trickyWord(g))
		return trickyWord(g) + " " + trickyWord(g) + options
	}, CheckPeeks, func(args [][]byte) (bool, error) {
		err := r.ParseCheck(args)
		return r.Peek, err
	})
}

func TestPolicyRequestKeepsNothingOfOneWithAnEmptyKey(t *testing.T) {
	var r PolicyRequest
	if err := r.ParseSettle(append([][]byte{nil}, fields("free 0 COST tokens 1 ID a")...)); err != nil {
		t.Fatal(err)
	}
	if err := r.ParseCheck(fields("k free")); err != nil || r.settles || r.id != nil || len(r.costs) > 0 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestCellIntegersReadAsInPackageStrconv(t *testing.T) {
	for _, text := range []string{"", "0", "007", "+5", "-5", "-", "1_0", "1a", " 1", ":", "999999999999999999",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "0000000000000000000001"} {
		want, err := strconv.ParseInt(text, 10, 64)
		if got, ok := ParseCellInt([]byte(text)); ok != (err == nil) || ok && got != want {
			t.Errorf("%q gives %d, %v", text, got, ok)
		}
	}
}

func TestDescriptorsAreDistinctAndCheckTheirOptions(t *testing.T) {
	for i, kind := range descriptors {
		for _, earlier := range descriptors[:i] {
			if kind.tag == earlier.tag || kind.word == earlier.word {
				t.Errorf("%s has the tag or the word of %s", kind.word, earlier.word)
			}
		}
		names := kind.word
		for _, o := range kind.options {
			names += o.word
		}
		if strings.Trim(names, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
			t.Errorf("a word of %s is not all capital letters", kind.word)
		}
	}
}
