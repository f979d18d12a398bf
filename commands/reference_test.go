package commands

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/config"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const generatedNote = "<!-- Generated. After changing the table, run: go test ./commands -run Reference -update -->\n\n"

func checkPage(t *testing.T, path, want string) {
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Errorf("%s is out of date: run go test ./commands -run Reference -update (%v)", path, err)
	}
}

func tableCell(text string) string { return strings.NewReplacer("|", `\|`, "*", `\*`).Replace(text) }

func TestCommandReferenceFollowsTheTable(t *testing.T) {
	page := "# Commands\n\n" + generatedNote +
		"Options, replies and errors are those of Redis 8.8, redis-cell and RedisBloom, apart from the\n" +
		"[known differences](differences.md). Any other command gets Redis's unknown-command error.\n"
	for _, f := range families() {
		page += "\n## " + f.title + "\n\n| Command | What it does |\n|---|---|\n"
		for _, cmd := range f.rows {
			if cmd.Run != nil && !strings.HasSuffix(cmd.Name, "|help") {
				page += fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(usage(&cmd), "|", `\|`), tableCell(cmd.Summary))
			}
		}
	}
	checkPage(t, "../docs/commands.md", page)
}

func TestReferenceOfNamesForAccessRulesFollowsTheTable(t *testing.T) {
	var names strings.Builder
	for _, f := range families() {
		for _, cmd := range f.rows {
			names.WriteString(cmd.Name + "\n")
		}
	}
	checkPage(t, "../internal/acl/served.txt", names.String())
}

func TestSettingsReferenceFollowsTheTable(t *testing.T) {
	page := "# Settings\n\n" + generatedNote +
		"Give a setting as `--name value`, as with redis-server. `CONFIG GET` reads any, and `CONFIG SET` changes the live\n" +
		"ones. Sizes take Redis's units: `k`, `m` and `g` are powers of 1000, `kb`, `mb` and `gb` of 1024.\n\n" +
		"| Name | Default | Live | Meaning |\n|---|---|---|---|\n"
	for _, row := range config.Table() {
		page += fmt.Sprintf("| `%s` | `%q` | %s | %s |\n", row.Name, row.Default, yesOrNo(row.Live), tableCell(row.Description()))
	}
	checkPage(t, "../docs/settings.md", page+foreignSettingsPage())
}

func foreignSettingsPage() string {
	tables := map[config.Effect]string{}
	rows := config.Foreign()
	slices.SortFunc(rows, func(a, b config.Setting) int { return strings.Compare(a.Name, b.Name) })
	for _, row := range rows {
		names := "`" + strings.Join(row.Names(), "`, `") + "`"
		tables[row.Effect] += fmt.Sprintf("| %s | `%q` | %s | %s |\n", names, row.Default, yesOrNo(row.Live), yesOrNo(row.Unlisted == nil))
	}
	const head = "| Names | Default | `CONFIG SET` takes it | A pattern finds it |\n|---|---|---|---|\n"
	return "\n## Redis's other settings\n\n" +
		"The file, the flags and `CONFIG` also know the other settings of Redis 8.8, its modules and Valkey 9.1. Where the two\n" +
		"servers differ, the default is Redis's. `CONFIG GET` finds some only by their exact names.\n\n" +
		"### Only with their defaults\n\nAny other value is refused, since ignoring it would do harm.\n\n" + head + tables[config.OnlyDefault] +
		"\n### Without effect\n\nThese are checked, shown by `CONFIG GET` and kept by `CONFIG REWRITE`, and do nothing else. " +
		"The log names those that\nare given or changed.\n\n" + head + tables[config.NoEffect]
}

func yesOrNo(yes bool) string { return map[bool]string{true: "yes", false: "no"}[yes] }

func describe(arguments []argument) string {
	var parts []string
	for _, a := range arguments {
		text := strings.TrimSpace(a.token+" "+a.kind) + strings.Join(append([]string{""}, a.flags...), "+")
		if a.parts != nil {
			text += "(" + describe(a.parts) + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, ", ")
}

func TestSyntaxBecomesTheArgumentsOfCommandDocs(t *testing.T) {
	for syntax, want := range map[string]string{
		"key [key ...]":                 "key+multiple",
		"key value [key value ...]":     "block+multiple(key, string)",
		"[section [section ...]]":       "string+optional+multiple",
		"key [NX | EX seconds] [DB db]": "key, oneof+optional(NX pure-token, EX string), DB string+optional",
		"<A | B> ITEMS item [item ...]": "oneof(A pure-token, B pure-token), ITEMS pure-token, string+multiple",
	} {
		if got := describe(parseSyntax(syntax)); got != want {
			t.Errorf("%s: got %s, want %s", syntax, got, want)
		}
	}
}

func TestEveryRowIsComplete(t *testing.T) {
	e := newTestEngine(t)
	for _, cmd := range e.inner().Table().All() {
		if cmd.Summary == "" || cmd.Arity == 0 || cmd.Run == nil && (len(cmd.Subcommands()) == 0 || cmd.Accepts(1)) {
			t.Errorf("%s lacks a summary, an arity or a handler", cmd.Name)
		}
	}
	if docs := newTestClient(t, e).do("COMMAND DOCS"); !strings.Contains(docs, "max_burst") {
		t.Errorf("COMMAND DOCS gave %.100q", docs)
	}
}
