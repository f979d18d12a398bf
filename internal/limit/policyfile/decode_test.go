package policyfile

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/limit"
)

const twoPlans = `# Plans
policies:
  pro:
    rules:
      tokens: BUCKET 90000 1m
      requests: SLIDING 600 1m
  free:
    rules:
      requests: SLIDING 60 1m
`

const twoPlansOutline = "pro(tokens=BUCKET 90000 1m,requests=SLIDING 600 1m) free(requests=SLIDING 60 1m)"

func outline(policies []*limit.Policy) string {
	var parts []string
	for _, policy := range policies {
		var rules []string
		for _, rule := range policy.Rules {
			rules = append(rules, rule.Name+"="+string(rule.Text))
		}
		parts = append(parts, policy.Name+"("+strings.Join(rules, ",")+")")
	}
	return strings.Join(parts, " ")
}

// repeated fills in a format for each number from 1 to count.
func repeated(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func inUTF16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestSoundFiles(t *testing.T) {
	const shared = "x-a: &a {one: FIXED 1 1s, two: FIXED 2 1s}\nx-b: &b {two: FIXED 20 1s, three: FIXED 30 1s}\n"
	for name, c := range map[string]struct{ content, want string }{
		"in the file's order": {twoPlans, twoPlansOutline},
		"from Windows":        {"\ufeff" + strings.ReplaceAll(twoPlans, "\n", "\r\n"), twoPlansOutline},
		"from PowerShell":     {inUTF16(twoPlans), twoPlansOutline},
		"comment in Latin-1":  {"# caf\xe9\n" + twoPlans, twoPlansOutline},
		"between markers":     {"---\n" + twoPlans + "...\n---\n# nothing\n", twoPlansOutline},
		"JSON":                {`{"policies": {"p": {"rules": {"r": "FIXED 1 1s"}}}}`, "p(r=FIXED 1 1s)"},
		"no policies":         {"policies: {}", ""},
		"names stay text":     {"policies: {007: {rules: {no: FIXED 1 1s, null: FIXED 2 1s}}}", "007(no=FIXED 1 1s,null=FIXED 2 1s)"},
		"alias of a rule":     {"policies: {p: {rules: {r: &r FIXED 1 1s, s: *r}}}", "p(r=FIXED 1 1s,s=FIXED 1 1s)"},
		"alias of a policy":   {"policies: {p: &p {rules: {r: FIXED 1 1s}}, q: *p, r: {<<: *p}}", "p(r=FIXED 1 1s) q(r=FIXED 1 1s) r(r=FIXED 1 1s)"},
		"own rule after a merge": {shared + "policies: {p: {rules: {<<: *a, new: FIXED 5 1s, one: FIXED 9 1s}}}",
			"p(one=FIXED 9 1s,two=FIXED 2 1s,new=FIXED 5 1s)"},
		"own rule before a merge": {shared + "policies: {p: {rules: {two: FIXED 9 1s, <<: *a}}}", "p(two=FIXED 9 1s,one=FIXED 1 1s)"},
		"first of several merges": {shared + "policies: {p: {rules: {<<: [*a, *b]}}}", "p(one=FIXED 1 1s,two=FIXED 2 1s,three=FIXED 30 1s)"},
		"merge of a merge": {shared + "x-c: &c {<<: *a, one: FIXED 9 1s}\npolicies: {p: {rules: {<<: *c}}}",
			"p(one=FIXED 9 1s,two=FIXED 2 1s)"},
	} {
		file, err := parse("p.yaml", []byte(c.content), new(limit.Calendars))
		if got := outline(file.Policies); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestTheSubjectIsAHeaderOrTheAddress(t *testing.T) {
	for line, want := range map[string]string{
		"":                             "",
		"subject: address":             "",
		"subject: Address":             "",
		"subject: header X-Api-Key":    "X-Api-Key",
		"subject: HEADER  x-API-key ":  "X-Api-Key",
		"<<: {subject: header tenant}": "Tenant",
	} {
		policies, err := decode([]byte("policies:\n  p:\n    rules: {r: FIXED 1 1s}\n    "+line), new(limit.Calendars))
		check(t, err)
		if got := policies[0].SubjectHeader; got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestFaultsGiveTheirLineAndCause(t *testing.T) {
	const head = "policies:\n  p:\n    rules:\n"
	const rule = "      r: FIXED 1 1s\n"
	for _, c := range []struct{ content, want string }{
		{"", "1: the file is empty"},
		{"# soon\n", "1: the file is empty"},
		{"\nhunter2\n", "2: expected policies:, not text"},
		{"x-a: 1\n", "1: the word policies is missing"},
		{"\nPolicies: {}\n", `2: unknown word "Policies"`},
		{"\npolicies:\n", "2: nothing is indented under policies"},
		{"policies:\n  - p\n", "2: expected a policy's name and a colon, not a list"},
		{"policies:\n  [p]: 1\n", "2: expected a name, not a list"},
		{"policies:\n  \"a\\nb\": 1\n", `2: policy "a\nb": `},
		{"policies:\n  p: FIXED 1 1s\n", `2: policy "p": expected rules:, not text`},
		{"policies:\n  p:\n", `2: policy "p" has no rules`},
		{head, `2: policy "p" has no rules`},
		{head + "    r: FIXED 1 1s\n", `4: policy "p": unknown word "r"`},
		{head + "      - FIXED 1 1s\n", `4: policy "p": expected lines such as`},
		{head + "      r:\n", `4: policy "p", rule "r": expected text such as SLIDING 60 1m, not an empty value`},
		{head + rule + "      s: FIXT 1 1s\n", `5: policy "p", rule "s": `},
		{head + rule + "    subject:\n", `5: policy "p", subject: expected address, or header and a name`},
		{head + rule + "    subject: X-Api-Key\n", `5: policy "p", subject: expected address`},
		{head + rule + "    subject: header\n", `5: policy "p", subject: expected address`},
		{head + rule + "    subject: header A B\n", `5: policy "p", subject: expected address`},
		{head + rule + "    subject: address A\n", `5: policy "p", subject: expected address`},
		{head + rule + "    subject: {header: A}\n", `5: policy "p", subject: expected address`},
		{head + rule + "    subject: header A/B\n", `5: policy "p", subject: "A/B" is not a header's name`},
		{head + rule + rule, `5: "r" is already on line 4`},
		{head + rule + "  p: {}\n", `5: "p" is already on line 2`},
		{head + rule + "policies: {}\n", `5: "policies" is already on line 1`},
		{head + rule + "---\npolicies: {}\n", "5: a second document begins here"},
		{head + "      <<: {}\n      <<: {}\n", "5: << is already on line 4"},
		{head + "      <<: base\n", "4: << takes a mapping or a list of mappings, not text"},
		{head + "      <<: *base\n", "4: not valid YAML: unknown anchor 'base'"},
		{"policies: &all\n  <<: *all\n", `2: the alias "all" is inside its own anchor`},
		{head + rule + "     s: FIXED 1 1s\n", "5: not valid YAML: did not find expected key"},
		{head + rule + "\ts: FIXED 1 1s\n", "5: not valid YAML: indent with spaces, not tabs"},
		{head + "\t" + rule, "4: not valid YAML: indent with spaces, not tabs"},
		{head + "      s:\u00a0FIXED 1 1s\n" + rule, "4: not valid YAML: a no-break space follows the colon"},
		{"```yaml\n" + head, "1: not valid YAML: a name or value cannot begin with a tab, `"},
		{"\n%TAG !a! b\n---\n" + head + rule, "2: %TAG has no use"},
		{inUTF16("\n%TAG !a! b\n---\n" + head + rule), "2: %TAG has no use"},
		{"\ufeff" + inUTF16("%TAG !a! b\n---\n"+head+rule), "1: not plain text"},
		{head + "      caf\xe9: FIXED 1 1s\n", `4: policy "p", rule "caf`},
		{head + rule + "      s FIXED 1 1s\n\n" + rule, "5: not valid YAML: could not find expected ':'"},
		{head + "      s: \"FIXED 1 1s\n" + rule, "4: not valid YAML: found unexpected end of stream"},
		{head + rule + "\x00\x00", "5: not plain text: control characters"},
		{head + "      r: " + strings.Repeat("x", maxScalarSize+1), "4: a name or value is longer than 1024 bytes"},
		{"\npolicies: " + strings.Repeat("[", 100_000), "2: not valid YAML: exceeded max depth of 16"},
		{head + repeated("      r%d: FIXED 1 1s\n", limit.MaxPolicyRules+1), `3: policy "p" has more than 32 rules`},
		{"policies:\n" + repeated("  p%d: {}\n", maxPolicies+1), "1002: there are more than 1000 policies"},
	} {
		_, err := parse("p.yaml", []byte(c.content), new(limit.Calendars))
		if err == nil || !strings.HasPrefix(err.Error(), "p.yaml:"+c.want) {
			t.Errorf("%.80q: got %v, want %s", c.content, err, c.want)
		}
	}
}

func TestTheMostPoliciesAndRulesFit(t *testing.T) {
	content := "x-rules: &rules\n" + repeated("  r%d: FIXED 1 1s\n", limit.MaxPolicyRules) +
		"policies:\n" + repeated("  p%d: {rules: {<<: *rules, r1: FIXED 2 1s}}\n", maxPolicies)
	policies, err := decode([]byte(content), new(limit.Calendars))
	if err != nil || len(policies) != maxPolicies || len(policies[maxPolicies-1].Rules) != limit.MaxPolicyRules {
		t.Errorf("got %d policies, %v", len(policies), err)
	}
}

func TestAliasesThatExplodeAreNotExpanded(t *testing.T) {
	for _, level := range []string{"x-%d: &a%[1]d [*a%d, *a%[2]d]\n", "x-%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n"} {
		content := "x-0: &a0 {r: FIXED 1 1s}\n"
		for i := range 100 {
			content += fmt.Sprintf(level, i+1, i)
		}
		content += "policies: {p: {rules: *a100}}\n"
		var err error
		allocated := testkit.AllocatedBy(func() { _, err = decode([]byte(content), new(limit.Calendars)) })
		if err == nil || !strings.Contains(err.Error(), "more than 200000 names and values") || allocated > 1<<20 {
			t.Errorf("%q: got %v, after allocating %d bytes", level, err, allocated)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(twoPlans))
	f.Add([]byte("x-a: &a {r: QUOTA 1 DAY TZ UTC}\npolicies: {p: &p {rules: {<<: [*a]}}, q: *p}\n---\n"))
	beginsWithALine := regexp.MustCompile(`^[1-9]\d*: .+$`)
	f.Fuzz(func(t *testing.T, content []byte) {
		policies, err := decode(content, new(limit.Calendars))
		if err != nil && !beginsWithALine.MatchString(err.Error()) {
			t.Errorf("the error is %q", err)
		}
		for _, policy := range policies {
			if len(policy.Rules) == 0 || len(policy.Rules) > limit.MaxPolicyRules {
				t.Errorf("%s has %d rules", policy.Name, len(policy.Rules))
			}
		}
	})
}
