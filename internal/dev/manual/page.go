// Package manual lets a test run the commands that a page of the manual shows, and compare their output.
package manual

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

// A Page is the text of a Markdown file.
type Page string

// Read reads a page.
func Read(t *testing.T, path string) Page {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return Page(text)
}

// Blocks returns the fenced blocks of one language. The test fails if there is none.
func (p Page) Blocks(t *testing.T, language string) []string {
	t.Helper()
	var blocks []string
	for _, match := range fencedBlock.FindAllStringSubmatch(string(p), -1) {
		if match[1] == language {
			blocks = append(blocks, match[2])
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("the page has no %s block", language)
	}
	return blocks
}

// ExpectIn checks that a file holds an excerpt, however each is indented.
func ExpectIn(t *testing.T, path, excerpt string) {
	t.Helper()
	if !strings.Contains(singleSpaced(string(Read(t, path))), singleSpaced(excerpt)) {
		t.Errorf("%s does not have:\n%s", path, excerpt)
	}
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
