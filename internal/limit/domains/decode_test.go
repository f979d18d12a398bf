package domains

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestFilesMeanWhatTheyDoToTheOriginal(t *testing.T) {
	const free = "rate_limit: {unlimited: true}"
	const base = head + "- &base {key: a, rate_limit: &rate {unit: day, requests_per_unit: 1}}\n"
	const baseOutline = "d/a: 1 per day; "
	for name, c := range map[string]struct{ content, want string }{
		"from Windows":    {"\ufeff" + strings.ReplaceAll(daily("d", 1), "\n", "\r\n"), "d/k: 1 per day"},
		"JSON":            {`{"domain":7,"descriptors":[{"key":"k","rate_limit":{"unit":"HOUR"}}]}`, "7/k: 0 per hour"},
		"no descriptors":  {"domain: d", ""},
		"empty lists":     {head + "- {key: k, descriptors: [], rate_limit: {unit: day, replaces: ~}}", "d/k: 0 per day"},
		"empty limit":     {head + "- key: k\n  rate_limit:\n  descriptors:\n", ""},
		"later documents": {daily("d", 1) + "---\n" + daily("e", 2) + "---\n[", "d/k: 1 per day"},
		"booleans": {head + "- {key: a, shadow_mode: yes, quota_mode: Off, rate_limit: {unlimited: ON}}\n" +
			"- {key: b, shadow_mode: ~, quota_mode: !!bool y, rate_limit: {unlimited: n, unit: Week}}", "d/a: unlimited shadow; d/b: 0 per week quota"},
		"unlimited with leftovers": {head + "- {key: k, rate_limit: {unlimited: true, requests_per_unit: 5, unit: unknown}}", "d/k: unlimited"},
		"joined alike":             {head + "- {key: a_b, " + free + "}\n- {key: a, value: b, " + free + "}", "d/a_b: unlimited; d/a=b: unlimited"},
		"last of a repeated word":  {head + "- {key: a, key: b, descriptors: [{}], descriptors: [], " + free + "}", "d/b: unlimited"},
		"alias of a limit":         {base + "- {key: b, rate_limit: *rate}", baseOutline + "d/b: 1 per day"},
		"word after a merge":       {base + "- {<<: *base, key: b}", baseOutline + "d/b: 1 per day"},
		"merge after a word":       {base + "- {key: b, rate_limit: {unit: hour, <<: *rate}}", baseOutline + "d/b: 1 per day"},
		"first of several merges":  {base + "- {key: b, rate_limit: {<<: [{unit: year}, *rate]}}", baseOutline + "d/b: 1 per year"},
		"limits add up":            {base + "- {<<: *base, key: b, rate_limit: {requests_per_unit: 2}}", baseOutline + "d/b: 2 per day"},
		"a null clears a limit":    {base + "- {<<: *base, key: b, rate_limit: ~, rate_limit: {unit: hour}}", baseOutline + "d/b: 0 per hour"},
		"misplaced word":           {head + "- {key: k, name: x, rate_limit: {unit: day, shadow_mode: true}}", "d/k: 0 per day"},
		"policy": {head + "- {key: k, rate_limit: {policy: api, charge_refusals: true, name: n, replaces: [{name: m}]}}",
			"d/k: policy api named n replaces [m] charging"},
	} {
		set, err := parse(t, c.content)
		if got := outline(set); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestAnyScalarIsItsText(t *testing.T) {
	for written, want := range map[string]string{
		"404": "404", "007": "007", "0x1F": "0x1F", "1_000": "1_000", "1.50": "1.50", "True": "True", "no": "no", "2026-01-02": "2026-01-02",
		`"null"`: "null", "!!str ~": "~", "!!binary /w==": "\xff", "|\n    a\n": "a\n", "null": "", "~": "", `""`: "", "": "",
	} {
		set := mustParse(t, head+"- key: k\n  rate_limit: {unit: day}\n  value: "+written)
		root := &set.Domain("d").Root
		if fitsAll := root.Next("k", "other") != nil; root.Next("k", want) == nil || fitsAll != (want == "") {
			t.Errorf("%q: got %s", written, outline(set))
		}
	}
}

func TestNumbersInEverySpelling(t *testing.T) {
	for written, want := range map[string]uint32{"0x10": 16, "1_000": 1000, "010": 8, "0o10": 8, "0b11": 3, "+5": 5, "1e3": 1000, "~": 0, "4294967295": 1<<32 - 1} {
		set := mustParse(t, head+"- {key: k, rate_limit: {unit: day, requests_per_unit: "+written+"}}")
		if got := set.Domain("d").Limits[0].PerUnit; got != want {
			t.Errorf("%s: got %d, want %d", written, got, want)
		}
	}
}

func TestMetadataIsWhatJSONCanHold(t *testing.T) {
	set := mustParse(t, head+`
- key: k
  rate_limit: {unit: day}
  metadata:
    <<: {a: 0, tier: gold}
    a: &a [1, 2.5, yes, "yes", "3", ~, .inf, 2026-01-02, {}]
    7: {any word: *a}`)
	got, err := json.Marshal(set.Domain("d").Limits[0].Metadata)
	check(t, err)
	const list = `[1,2.5,true,"yes","3",null,".inf","2026-01-02",{}]`
	if want := `{"7":{"any word":` + list + `},"a":` + list + `,"tier":"gold"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFaultsGiveTheirLineAndCause(t *testing.T) {
	const descriptor = head + "- key: k\n"
	const rate = descriptor + "  rate_limit:\n"
	const number = rate + "    unit: day\n    requests_per_unit: "
	for _, c := range []struct{ content, want string }{
		{"# soon\n", "1: the file is empty"},
		{"\nhunter2\n", "2: the top level needs words such as domain:, not text"},
		{"descriptors: []\n", "1: the domain is missing or empty"},
		{"descriptors: []\ndomain: ''\n", "2: the domain is missing or empty"},
		{"Domain: d\n", `1: unknown word "Domain"; the top level takes domain, descriptors`},
		{head + "  key: k\n", "2: descriptors takes a list, whose items begin with a dash, not a mapping"},
		{head + "- k\n", "3: a descriptor needs words such as key:, not text"},
		{head + "- value: v\n", "3: a descriptor's key is missing or empty"},
		{descriptor + "- key: k\n  value: ''\n", "4: the descriptor k is already at f.yaml:3"},
		{descriptor + "  descriptors:\n  - &a {key: a, value: 1}\n  - *a\n", "6: the descriptor k,a=1 is already at f.yaml:5"},
		{descriptor + "  value: [a, b]\n", "4: value takes text, not a list"},
		{descriptor + "  value: caf\xe9\n", "4: the value is not UTF-8"},
		{descriptor + "  value: !!binary '?'\n", "4: the value is not base64"},
		{descriptor + "  value: " + strings.Repeat("x", maxScalarSize+1), "4: a name or value is longer than 8192 bytes"},
		{descriptor + "  value: v\n  share_threshold: true\n", "5: share_threshold needs a value with a *"},
		{descriptor + "  shadow_mode: 1\n", "4: shadow_mode takes true or false"},
		{descriptor + "  quota_mode: {}\n", "4: quota_mode takes true or false"},
		{descriptor + "  detailed_metric: 'true'\n", "4: detailed_metric takes true or false, without quotes"},
		{descriptor + "  metadata: [a]\n", "4: metadata takes a mapping, not a list"},
		{descriptor + "  metadata: {a: {[b]: c}}\n", "4: expected a name, not a list"},
		{descriptor + "  policy: api\n", `4: unknown word "policy"; a descriptor takes`},
		{descriptor + "  <<: base\n", "4: << takes a mapping"},
		{descriptor + "\tvalue: v\n", "4: not valid YAML: indent with spaces, not tabs"},
		{descriptor + "  rate_limit: 5\n", "4: a rate_limit needs words such as unit:, not text"},
		{rate + "    requests_per_unit: 5\n", "5: a rate_limit needs a unit"},
		{rate + "    name: n\n    unit: days\n", `6: unknown unit "days"; expected second,`},
		{rate + "    unlimited: true\n    unit: day\n", "6: a limit that is unlimited takes no unit"},
		{number + "-1", "6: requests_per_unit takes a whole number from 0 to 4294967295"},
		{number + "4294967296", "6: requests_per_unit takes"},
		{number + "1.5", "6: requests_per_unit takes"},
		{number + ".nan", "6: requests_per_unit takes"},
		{number + "'5'", "6: requests_per_unit takes"},
		{number + "1\n    name: n\n    replaces:\n    - name: n\n", `9: the limit "n" replaces itself`},
		{number + "1\n    replaces: [{}]\n", "7: an item of replaces needs a name"},
		{number + "1\n    replaces: [n]\n", "7: an item of replaces needs words such as name:, not text"},
		{number + "1\n    charge_refusals: true\n", "7: charge_refusals goes only with policy"},
		{rate + "    policy: api\n    unit: day\n", "6: a limit that names a policy takes no unit"},
		{rate + "    policy: api\n    requests_per_unit: 1\n", "6: a limit that names a policy takes no requests_per_unit"},
		{rate + "    policy: api\n    unlimited: true\n", "6: a limit that names a policy takes no unlimited"},
		{rate + "    policy: API\n", "5: there is no policy 'API'"},
		{rate + "    policy: \"a\\nb\"\n", "5: policy: a name has"},
		{rate + "    policy: jobs\n", `5: policy "jobs" has a CONCURRENT rule`},
		{"domain: d\ndescriptors: &all\n- {key: k, descriptors: *all}\n", `3: the alias "all" is inside its own anchor`},
		{"\ndomain: " + strings.Repeat("[", 100_000), "2: not valid YAML: exceeded max depth of 128"},
	} {
		_, err := parse(t, c.content)
		if err == nil || !strings.HasPrefix(err.Error(), "f.yaml:"+c.want) {
			t.Errorf("%.120q: got %v, want %s", c.content, err, c.want)
		}
	}
}

func TestWhatHasNoEffectIsWarnedOfOnce(t *testing.T) {
	set := mustParse(t, head+"- {key: a, rate_limit: &r {unit: day, shadow_mode: true}}\n- {key: b*, share_threshold: true, rate_limit: *r}\n---\ndomain: e\n")
	testkit.ExpectParts(t, strings.Join(set.Warnings, "\n"),
		"f.yaml:1: only this document is read", "f.yaml:3: shadow_mode has no effect here", `f.yaml:4: the key "b*" fits only itself`)
	if len(set.Warnings) != 3 {
		t.Errorf("got %q", set.Warnings)
	}
}

func TestAliasesThatExplodeAreNotExpanded(t *testing.T) {
	content := head + "- {key: k, descriptors: &a0 []}\n"
	for i := range 100 {
		content += fmt.Sprintf("- {key: k%d, descriptors: &a%[1]d [{key: a, descriptors: *a%d}, {key: b, descriptors: *a%[2]d}]}\n", i+1, i)
	}
	var err error
	allocated := testkit.AllocatedBy(func() { _, err = parse(t, content) })
	if err == nil || !strings.Contains(err.Error(), "the folder has more than 2000000 names and values") || allocated > 4<<20 {
		t.Errorf("got %v, after allocating %d bytes", err, allocated)
	}
}

func TestPlacesAreDistinctAndBounded(t *testing.T) {
	long := strings.Repeat("é", maxPlaceSize)
	var content string
	for _, entry := range []string{"a", "a, value: b", "a=b", "'a,c'", `'"a=b"'`, "a, value: 'b,c'", OwnLimitsPlace,
		`"\n"`, `'\n'`, "!!binary /w==", "!!binary /g==", long + "1", long + "2"} {
		content += "- {key: " + entry + ", rate_limit: {unit: day}, descriptors: [{key: c, rate_limit: {unit: day}}]}\n"
	}
	expectSoundPlaces(t, mustParse(t, head+content).Domain("d"))
}

func expectSoundPlaces(t *testing.T, domain *Domain) {
	taken := map[string]bool{OwnLimitsPlace: true}
	for _, l := range domain.Limits {
		if taken[l.Place] || !utf8.ValidString(l.Place) || strings.Contains(l.Place, "\n") || len(l.Place) > maxPlaceSize+64 {
			t.Errorf("a limit has the place %q", l.Place)
		}
		taken[l.Place] = true
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(daily("d", 1))
	f.Add(head + "- &a {key: a, value: b*c, share_threshold: on, metadata: {m: [1, {n: ~}]}, rate_limit: {policy: api, replaces: [{name: x}]}}\n" +
		"- {<<: [*a], key: b, descriptors: [*a]}\n---\n")
	beginsWithALine := regexp.MustCompile(`^f\.yaml:[1-9]\d*: .+$`)
	f.Fuzz(func(t *testing.T, content string) {
		set, err := parse(t, content)
		if err != nil {
			if !beginsWithALine.MatchString(err.Error()) {
				t.Errorf("the error is %q", err)
			}
			return
		}
		domain := set.All()[0]
		expectSoundPlaces(t, domain)
		for _, l := range domain.Limits {
			if _, err := json.Marshal(l.Metadata); err != nil || (l.Unit != nil) == (l.Unlimited || l.Policy != nil) {
				t.Errorf("got %+v, %v", l, err)
			}
		}
	})
}
