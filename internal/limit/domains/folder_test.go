package domains

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/limit"
)

func expectLoaded(t *testing.T, dir string, merge bool, want string) *Set {
	t.Helper()
	set, err := Load(dir, merge, new(limit.Catalog))
	check(t, err)
	if got := outline(set); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	return set
}

func expectRefused(t *testing.T, dir string, merge bool, want string) {
	t.Helper()
	if _, err := Load(dir, merge, new(limit.Catalog)); err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTheRecordedFiles(t *testing.T) {
	set := expectLoaded(t, "../../../testdata/gateway/config", false, "mail/user: 4 per day; shop/user: 6 per day named each-user; "+
		"shop/user=staff: unlimited; shop/user=banned: 0 per week; shop/partner: 40 per month replaces [each-user]; shop/trial: 2 per day shadow; "+
		"shop/model: 8 per day quota; shop/path=/img/*: 15 per year; shop/path=/api/*/export: 3 per day; shop/status=404: 9 per day; "+
		"shop/plan=pro,route: 20 per day; shop/plan: 30 per day; shop/plan,region: 5 per day")
	root := &set.Domain("shop").Root
	if root.Next("path", "/img/a").SharedValue != "/img/*" || root.Next("path", "/api/a/export").SharedValue != "" {
		t.Error("share_threshold is not where the file has it")
	}
	if pro := root.Next("plan", "pro"); pro.Limit != nil || pro.Next("region", "eu") != nil || pro.Next("route", "a").Limit.PerUnit != 20 {
		t.Errorf("plan=pro is %+v", pro)
	}
}

func TestWhichFilesAreRead(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	write(t, dir, "a", daily("a", 1))
	write(t, dir, "b/c/d.txt", daily("b", 2))
	write(t, dir, ".a.swp", "\x00")
	write(t, dir, ".git/config", "[core]")
	write(t, outside, "e.yaml", daily("e", 3))
	check(t, os.Symlink(filepath.Join(outside, "e.yaml"), filepath.Join(dir, "e.yaml")))
	check(t, os.Symlink(".", filepath.Join(dir, "loop")))
	check(t, os.Symlink("gone", filepath.Join(dir, "dangling")))
	check(t, os.Symlink(dir, filepath.Join(outside, "current")))
	set := expectLoaded(t, filepath.Join(outside, "current"), false, "a/k: 1 per day; b/k: 2 per day; e/k: 3 per day")
	testkit.ExpectParts(t, strings.Join(set.Warnings, "\n"), "dangling: skipped, since it leads nowhere", "loop: skipped, since it is a link to a folder")
}

func TestTheVersionIsOfWhatSha256sumPrints(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.yaml", "domain: a\n")
	write(t, dir, "b.yaml", "domain: b\n")
	if set := expectLoaded(t, dir, false, ""); set.Version != "77ce074563ed" {
		t.Errorf("got %s", set.Version)
	}
}

func TestAnEmptyFolderLoadsWithAWarning(t *testing.T) {
	set := expectLoaded(t, t.TempDir(), false, "")
	testkit.ExpectParts(t, strings.Join(set.Warnings, "\n"), "the folder has no files")
}

func TestOneDomainInTwoFiles(t *testing.T) {
	dir := t.TempDir()
	first, second := filepath.Join(dir, "1.yaml"), filepath.Join(dir, "2.yaml")
	write(t, dir, "1.yaml", daily("d", 1))
	write(t, dir, "2.yaml", head+"- {key: k, value: v, rate_limit: {unlimited: true}}")
	expectRefused(t, dir, false, second+`:1: the domain "d" is already in `+first)
	expectLoaded(t, dir, true, "d/k: 1 per day; d/k=v: unlimited")
	write(t, dir, "2.yaml", "\n"+daily("d", 2))
	expectRefused(t, dir, true, second+":4: the descriptor k is already at "+first+":3")
}

func TestFoldersThatAreNotRead(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	expectRefused(t, in("missing"), false, in("missing")+": ")
	for _, name := range []string{"large/a", "large/b"} {
		write(t, dir, name, "")
		check(t, os.Truncate(in(name), maxFolderSize/2+1))
	}
	expectRefused(t, in("large/a"), false, in("large/a")+": it is not a folder")
	expectRefused(t, in("large"), false, in("large")+": the files are larger than 16 MB together")
	almostFull := listing{dir: in("large"), entries: maxEntries}
	testkit.ExpectParts(t, fmt.Sprint(almostFull.addFolder("")), "more than 5000 files and folders")
}

func TestThousandsOfDescriptorsAndSixtyLevels(t *testing.T) {
	const wide, deep = 3000, 60
	var content strings.Builder
	content.WriteString(head)
	for i := range wide {
		fmt.Fprintf(&content, "- {key: user, value: %d, rate_limit: {unit: day, requests_per_unit: %[1]d}}\n", i)
	}
	for i := range deep {
		fmt.Fprintf(&content, "%[1]s- key: k\n%[1]s  rate_limit: {unit: day, requests_per_unit: %d}\n%[1]s  descriptors:\n", strings.Repeat("    ", i), i+1)
	}
	root := &mustParse(t, content.String()).Domain("d").Root
	node := root
	for range deep {
		node = node.Next("k", "v")
	}
	if node.Limit.PerUnit != deep || root.Next("user", "2999").Limit.PerUnit != 2999 {
		t.Errorf("the deepest limit is %s", node.Limit.Text())
	}
}
