package compat_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/luaprograms"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const differencesShown = 5

var (
	address = regexp.MustCompile(`0x[0-9a-f]{6,}`)
	// tolerated are syntax errors that 0.1.0 let pass, so that its scripts may have them.
	tolerated     = regexp.MustCompile(`ambiguous syntax|malformed number|nesting of|unexpected symbol near '[;,]'`)
	syntaxWording = regexp.MustCompile(`(?s)(Error compiling script \(new function\): user_script:\d+:).*`)
)

// firstDifference leaves out addresses, and the wording of a syntax error.
func firstDifference(got, want testkit.Reply) (ours, redis string) {
	for i := range min(len(got.Items), len(want.Items)) {
		if ours, redis = firstDifference(got.Items[i], want.Items[i]); ours != redis {
			return ours, redis
		}
	}
	if len(want.Items) > 0 && len(got.Items) == len(want.Items) {
		return "", ""
	}
	essence := func(r testkit.Reply) string {
		return address.ReplaceAllString(syntaxWording.ReplaceAllString(r.Wire, "$1"), "ADDRESS")
	}
	if essence(got) == essence(want) {
		return "", ""
	}
	return got.Wire, want.Wire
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
		if ours, redis := firstDifference(got, want); ours != redis && !(args[0] == "SCRIPT" && tolerated.MatchString(redis)) {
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
				return []string{"EVAL", kind.Program(body, i%8 == 7), "0"}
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
