package compat_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/luaprograms"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const differencesShown = 5

var (
	address = regexp.MustCompile(`0x[0-9a-f]{6,}`)
	// tolerated are syntax errors that 0.1.0 let pass, so that its scripts may have them.
	tolerated = regexp.MustCompile(`ambiguous syntax|malformed number|nesting of|unexpected symbol near '[;,]'`)
	// foundLater are those that the parser leaves to the compiler, which may name another line.
	foundLater = regexp.MustCompile(`no loop to break|outside a vararg function|syntax error near '\('`)
	// misnamed is an error in which Redis takes the two types for one.
	misnamed      = regexp.MustCompile(`compare (string with thread|thread with string)`)
	memberName    = regexp.MustCompile(`(field|method|to) '[^']*'`)
	syntaxWording = regexp.MustCompile(`(?s)(Error compiling script \(new function\): user_script:\d+:).*`)
)

// firstDifference leaves out addresses, the sign of NaN, the wording of a syntax error,
// and the names that Redis forgets after 256 constants.
func firstDifference(got, want testkit.Reply, hasManyConstants bool) (ours, redis string) {
	for i := range min(len(got.Items), len(want.Items)) {
		if ours, redis = firstDifference(got.Items[i], want.Items[i], hasManyConstants); ours != redis {
			return ours, redis
		}
	}
	if len(want.Items) > 0 && len(got.Items) == len(want.Items) {
		return "", ""
	}
	essence := func(r testkit.Reply) string {
		if r.Text == "" {
			return r.Wire
		}
		text := address.ReplaceAllString(syntaxWording.ReplaceAllString(r.Text, "$1"), "ADDRESS")
		text = strings.ReplaceAll(text, "-nan", "nan")
		if strings.Contains(want.Text, "'?'") && hasManyConstants {
			text = memberName.ReplaceAllString(text, "$1")
		}
		return r.Wire[:1] + text
	}
	if essence(got) == essence(want) {
		return "", ""
	}
	return got.Wire, want.Wire
}

func isKnownDifference(ours, redis string) bool {
	bothRefuse := syntaxWording.MatchString(ours) && syntaxWording.MatchString(redis)
	return tolerated.MatchString(redis) || misnamed.MatchString(ours) || bothRefuse && foundLater.MatchString(ours+redis)
}

// comparePrograms sends a request for each of many bodies, the shortest first so that a failure is short.
func comparePrograms(t *testing.T, count uint64, body func(random *rand.Rand, depth int) string, request func(i int, body string) []string) {
	p := runBoth(t).compare(t, 2).connect()
	random, bodies := rand.New(rand.NewPCG(*seedFlag, 0)), make([]string, count)
	for i := range bodies {
		bodies[i] = body(random, 2+i%6)
	}
	slices.SortStableFunc(bodies, func(a, b string) int { return len(a) - len(b) })
	differences := 0
	for i, body := range bodies {
		args := request(i, body)
		want, redisErr := p.redis.Do(args...)
		got, ourErr := p.ours.Do(args...)
		if redisErr != nil || ourErr != nil {
			t.Fatalf("%q\n  Redis %v\n  ours  %v", body, redisErr, ourErr)
		}
		ours, redis := firstDifference(got, want, luaprograms.IsCrowded(args[1]))
		if ours != redis && !isKnownDifference(ours, redis) {
			differences++
			if differences <= differencesShown {
				t.Errorf("%q\n  Redis %.500q\n  ours  %.500q", body, redis, ours)
			}
		}
	}
	if differences > 0 {
		t.Errorf("%d of %d programs differ", differences, count)
	}
}

func TestRandomProgramsAgree(t *testing.T) {
	for _, kind := range luaprograms.Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			comparePrograms(t, 80**sequencesFlag, kind.Body, func(i int, body string) []string {
				return []string{"EVAL", kind.Program(body, i%8 == 7), "3", "a", "b", "c", "1", "2", "3", "4", "5"}
			})
		})
	}
}

func TestSpoiltProgramsAreRefusedOnTheSameLine(t *testing.T) {
	kinds := luaprograms.Kinds()
	spoilt := func(random *rand.Rand, depth int) string {
		return luaprograms.Spoil(random, kinds[random.IntN(len(kinds))].Body(random, depth/2))
	}
	comparePrograms(t, 200**sequencesFlag, spoilt, func(_ int, body string) []string { return []string{"SCRIPT", "LOAD", body} })
}
