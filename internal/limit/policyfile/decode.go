package policyfile

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cellserver/cellserver/internal/limit"
)

const (
	maxPolicies = 1000
	// sparePrefix marks a top-level entry that is there only to hold anchors.
	sparePrefix = "x-"
)

// decode's errors begin with the line.
func decode(content []byte, calendars *limit.Calendars) ([]*limit.Policy, error) {
	root, err := onlyDocument(content)
	if err != nil {
		return nil, err
	}
	if err := checkExpansion(root); err != nil {
		return nil, err
	}
	return decoder{calendars}.file(root)
}

// A decoder has a method for each level of the file.
type decoder struct{ calendars *limit.Calendars }

func (d decoder) file(root *yaml.Node) ([]*limit.Policy, error) {
	if root.Kind != yaml.MappingNode {
		return nil, faultAt(root.Line, "expected policies:, not %s", describe(root))
	}
	words, err := entriesOf(root)
	if err != nil {
		return nil, err
	}
	var policies []*limit.Policy
	for _, word := range words {
		switch {
		case word.name == "policies":
			policies, err = d.policies(word)
		case !strings.HasPrefix(word.name, sparePrefix):
			err = faultAt(word.line, "unknown word %.64q; the top level takes policies, and names that begin with %s", word.name, sparePrefix)
		}
		if err != nil {
			return nil, err
		}
	}
	if policies == nil {
		return nil, faultAt(root.Line, "the word policies is missing")
	}
	return policies, nil
}

func (d decoder) policies(word entry) ([]*limit.Policy, error) {
	switch {
	case isNull(word.value): // as in a file that was cut short
		return nil, faultAt(word.line, "nothing is indented under policies; for none, write policies: {}")
	case word.value.Kind != yaml.MappingNode:
		return nil, faultAt(word.value.Line, "expected a policy's name and a colon, not %s", describe(word.value))
	}
	entries, err := entriesOf(word.value)
	if err != nil {
		return nil, err
	}
	if len(entries) > maxPolicies {
		return nil, faultAt(entries[maxPolicies].line, "there are more than %d policies", maxPolicies)
	}
	policies := make([]*limit.Policy, len(entries))
	for i, named := range entries {
		policies[i], err = d.policy(named)
		if err != nil {
			return nil, err
		}
	}
	return policies, nil
}

func (d decoder) policy(named entry) (*limit.Policy, error) {
	if err := limit.CheckName(named.name); err != nil {
		return nil, faultAt(named.line, "policy %.64q: %v", named.name, err)
	}
	if named.value.Kind != yaml.MappingNode && !isNull(named.value) {
		return nil, faultAt(named.value.Line, "policy %q: expected rules:, not %s", named.name, describe(named.value))
	}
	words, err := entriesOf(named.value)
	if err != nil {
		return nil, err
	}
	policy := &limit.Policy{Name: named.name}
	for _, word := range words {
		switch word.name {
		case "rules":
			policy.Rules, err = d.rules(policy.Name, word)
		case "subject":
			policy.SubjectHeader, err = subjectHeader(word.value.Value) // a mapping or a list has no text
			if err != nil {
				err = faultAt(word.line, "policy %q, subject: %v", policy.Name, err)
			}
		default:
			err = faultAt(word.line, "policy %q: unknown word %.64q; a policy takes rules and subject", policy.Name, word.name)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(policy.Rules) == 0 {
		return nil, faultAt(named.line, "policy %q has no rules", policy.Name)
	}
	return policy, nil
}

func (d decoder) rules(policy string, word entry) ([]limit.NamedRule, error) {
	if word.value.Kind != yaml.MappingNode && !isNull(word.value) {
		return nil, faultAt(word.value.Line, "policy %q: expected lines such as requests: SLIDING 60 1m, not %s", policy, describe(word.value))
	}
	entries, err := entriesOf(word.value)
	if err != nil {
		return nil, err
	}
	if len(entries) > limit.MaxPolicyRules {
		return nil, faultAt(word.line, "policy %q has more than %d rules", policy, limit.MaxPolicyRules)
	}
	rules := make([]limit.NamedRule, len(entries))
	for i, named := range entries {
		if named.value.Kind != yaml.ScalarNode || isNull(named.value) {
			return nil, faultAt(named.line, "policy %q, rule %.64q: expected text such as SLIDING 60 1m, not %s", policy, named.name, describe(named.value))
		}
		rules[i], err = limit.ParseNamedRule(named.name, named.value.Value, d.calendars)
		if err != nil {
			return nil, faultAt(named.line, "policy %q, rule %.64q: %v", policy, named.name, err)
		}
	}
	return rules, nil
}
