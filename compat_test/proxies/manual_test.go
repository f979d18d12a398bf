package proxies_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?ms)^```\\w+\n(.*?)^```$")

// A manual is the text of docs/proxies.md.
type manual string

func readManual(t *testing.T) manual {
	t.Helper()
	text, err := os.ReadFile("../../docs/proxies.md")
	check(t, err)
	return manual(text)
}

// block returns one of the fenced blocks under a heading, counted from 0.
func (m manual) block(t *testing.T, heading string, index int) string {
	t.Helper()
	_, section, _ := strings.Cut(string(m), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := codeBlock.FindAllStringSubmatch(section, -1)
	if index >= len(blocks) {
		t.Fatalf("the manual has only %d blocks under %q", len(blocks), heading)
	}
	return blocks[index][1]
}

// replace takes pairs of old and new text. It insists on each, lest a program use the manual's own ports.
func replace(t *testing.T, text string, pairs ...string) string {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			t.Fatalf("no %q in:\n%s", pairs[i], text)
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// additions maps a piece of a configuration to what is put after it.
type additions map[string]string

func (a additions) applyTo(text string) string {
	for piece, added := range a {
		text = strings.Replace(text, piece, piece+added, 1)
	}
	return text
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
