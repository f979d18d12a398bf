package domains

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/limit"
)

const head = "domain: d\ndescriptors:\n"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func policy(t testing.TB, name, text string) *limit.Policy {
	rule, err := limit.ParseNamedRule("r", text, new(limit.Calendars))
	check(t, err)
	return &limit.Policy{Name: name, Rules: []limit.NamedRule{rule}}
}

func newCatalog(t testing.TB) *limit.Catalog {
	catalog := new(limit.Catalog)
	catalog.Replace([]*limit.Policy{policy(t, "api", "BUCKET 10 1m"), policy(t, "jobs", "CONCURRENT 1 1m")})
	return catalog
}

func parse(t testing.TB, content string) (*Set, error) {
	d := newDecoder(false, newCatalog(t))
	err := d.file("f.yaml", []byte(content))
	return d.set, err
}

func mustParse(t testing.TB, content string) *Set {
	t.Helper()
	set, err := parse(t, content)
	check(t, err)
	return set
}

// daily is a file whose one limit has the outline "DOMAIN/k: COUNT per day".
func daily(domain string, count int) string {
	return fmt.Sprintf("domain: %s\ndescriptors:\n- {key: k, rate_limit: {unit: day, requests_per_unit: %d}}\n", domain, count)
}

func outline(set *Set) string {
	var parts []string
	for _, domain := range set.All() {
		for _, l := range domain.Limits {
			part := domain.Label + "/" + l.Place + ": " + l.Text()
			add := func(has bool, text string) {
				if has {
					part += " " + text
				}
			}
			add(l.Name != "", "named "+l.Name)
			add(l.Replaces != nil, fmt.Sprint("replaces ", l.Replaces))
			add(l.Shadow, "shadow")
			add(l.Quota, "quota")
			add(l.ChargesRefusals, "charging")
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}
