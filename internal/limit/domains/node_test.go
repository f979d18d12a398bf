package domains

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

const paths = head + `
- {key: path, rate_limit: {unit: day, name: any}}
- {key: path, value: /a*, rate_limit: {unit: day, name: first}}
- {key: path, value: /ab*, rate_limit: {unit: day, name: second}}
- {key: path, value: /abc, rate_limit: {unit: day, name: exact}}
- {key: path, value: "*/x/*.png", rate_limit: {unit: day, name: middle}}
- {key: star, value: "*", rate_limit: {unit: day, name: star}}
- {key: star, rate_limit: {unit: day, name: never}}
- {key: a_b, value: c, rate_limit: {unit: day, name: joined}}
`

func TestAValueIsPreferredToAPatternAndThatToNone(t *testing.T) {
	root := &mustParse(t, paths).Domain("d").Root
	for _, c := range []struct{ key, value, want string }{
		{"path", "/abc", "exact"}, {"path", "/abcd", "first"}, {"path", "/a", "first"}, {"path", "/ab*", "second"},
		{"path", "/b/x/c.png", "middle"}, {"path", "/b/x/c.pngs", "any"}, {"path", "", "any"}, {"star", "", "star"},
		{"a_b", "c", "joined"}, {"a", "b_c", ""}, {"a_b", "d", ""}, {"Path", "/abc", ""},
	} {
		var node *Node
		allocations := testing.AllocsPerRun(10, func() { node = root.Next(c.key, c.value) })
		var got string
		if node != nil {
			got = node.Limit.Name
		}
		if got != c.want || allocations != 0 {
			t.Errorf("%s=%s: got %q with %v allocations, want %q", c.key, c.value, got, allocations, c.want)
		}
	}
}

func TestPatternsAgreeWithRegularExpressions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(letters string, most int) string {
		text := make([]byte, random.IntN(most+1))
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return string(text)
	}
	for range 1000 {
		written := draw("aa?*", 3) + wildcard + draw(`aa\*`, 3)
		p := newPattern(written, nil)
		model := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(written), `\*`, ".*") + "$")
		for range 30 {
			if value := draw(`aaa?\*`, 7); p.fits(value) != model.MatchString(value) {
				t.Fatalf("%q on %q: got %v", written, value, p.fits(value))
			}
		}
	}
}

func TestManyWildcardsDoNotBacktrack(t *testing.T) {
	p := newPattern(strings.Repeat("*a", 2000)+"*b*", nil)
	value := strings.Repeat("a", 1<<20)
	if p.fits(value) || !p.fits(value+"b") {
		t.Error("the b does not decide")
	}
}
