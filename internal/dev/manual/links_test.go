package manual

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	repository = os.DirFS("../../..")

	inlineCode = regexp.MustCompile("`[^`\n]*`")
	link       = regexp.MustCompile(`(?:\]\(|src=")([^)"\s]+)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^\pL\pN _-]`)
)

// proseOfPages returns each Markdown file without its fenced blocks.
func proseOfPages(t *testing.T) map[string]string {
	pages := map[string]string{}
	check(t, fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "dist", path.Base(name) == "node_modules":
			return fs.SkipDir
		case path.Ext(name) != ".md":
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		pages[name] = fencedBlock.ReplaceAllString(string(text), "")
		return err
	}))
	return pages
}

// anchorsOf names the headings as GitHub does.
func anchorsOf(prose string) []string {
	var anchors []string
	uses := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(prose, -1) {
		slug := notInSlugs.ReplaceAllString(strings.ToLower(match[1]), "")
		slug = strings.ReplaceAll(slug, " ", "-")
		anchor := slug
		if uses[slug] > 0 {
			anchor += "-" + strconv.Itoa(uses[slug])
		}
		uses[slug]++
		anchors = append(anchors, anchor)
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	pages := proseOfPages(t)
	for name, prose := range pages {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(match[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(repository, target); err != nil {
				t.Errorf("%s links to %s: %v", name, match[1], err)
			} else if hasAnchor && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s links to %s, which has no such heading", name, match[1])
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	const index = "docs/README.md"
	pages := proseOfPages(t)
	if pages[index] == "" {
		t.Fatal("there is no index")
	}
	for name := range pages {
		if file, inDocs := strings.CutPrefix(name, "docs/"); inDocs && name != index && !strings.Contains(pages[index], "]("+file+")") {
			t.Errorf("%s does not list %s", index, file)
		}
	}
}
