package glob

import (
	"bytes"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		exact, folded bool
	}{
		{"", "", true, true},
		{"", "a", false, false},
		{"*", "", false, false},
		{"**", "", false, false},
		{"?", "", false, false},
		{"a**", "a", true, true},
		{"a*b*c", "abxbcc", true, true},
		{"a*b", "abc", false, false},
		{"h?llo", "HELLO", false, true},
		{"[ab]", "B", false, true},
		{"[^ab]", "B", true, false},
		{"[c-a]", "b", true, true},
		{"[A-C]", "b", false, true},
		{"[Z-a]", "_", true, false},
		{"[a-]", "^", true, true},
		{"[a-", "-", true, true},
		{"[ab", "b", true, true},
		{"[a*", "ab", false, false},
		{"[", "[", false, false},
		{"[^", "x", true, true},
		{"[]a]", "a", false, false},
		{`[\]]`, "]", true, true},
		{`[\a]`, "A", false, false},
		{`[\`, `\`, true, true},
		{`\*`, "*", true, true},
		{`\*`, "a", false, false},
		{`\a`, "A", false, true},
		{`a\`, `a\`, true, true},
		{"[a-\xff]", "0", true, true},
		{"[a-\xff]", "b", false, false},
	} {
		pattern, text := []byte(c.pattern), []byte(c.text)
		if got := Match(pattern, text); got != c.exact {
			t.Errorf("Match(%q, %q) = %v", pattern, text, got)
		}
		if got := MatchFold(pattern, text); got != c.folded {
			t.Errorf("MatchFold(%q, %q) = %v", pattern, text, got)
		}
	}
}

func TestManyStarsFinishWithoutAllocating(t *testing.T) {
	pattern := append(bytes.Repeat([]byte("a*"), 50_000), 'b')
	text := bytes.Repeat([]byte("a"), 100_000)
	allocations := testing.AllocsPerRun(1, func() {
		if Match(pattern, text) {
			t.Error("matched a text without b")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
