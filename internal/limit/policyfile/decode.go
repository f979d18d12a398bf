package policyfile

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

const (
	maxPolicies      = 1000
	maxDepth         = 16
	maxExpandedNodes = 200_000
	maxScalarSize    = 1024
	// sparePrefix marks a top-level entry that is there only to hold anchors.
	sparePrefix = "x-"
)

// decode's errors begin with the line.
func decode(content []byte, calendars *limit.Calendars) ([]*limit.Policy, error) {
	root, err := onlyDocument(content)
	if err != nil {
		return nil, err
	}
	expansion := yamlfile.Expansion{Whole: "the file", MaxNodes: maxExpandedNodes, MaxScalarSize: maxScalarSize}
	if err := expansion.Check(root); err != nil {
		return nil, err
	}
	return decoder{calendars}.file(root)
}

// onlyDocument returns the root of the one document that is not empty.
func onlyDocument(content []byte) (root *yaml.Node, err error) {
	for document, err := range yamlfile.Documents(content, "a policy file", maxDepth) {
		switch {
		case err != nil:
			return nil, err
		case root != nil:
			return nil, yamlfile.FaultAt(document.Line, "a second document begins here; put all the policies in one")
		}
		root = document.Content[0]
	}
	if root == nil {
		return nil, yamlfile.FaultAt(1, "the file is empty; for no policies, write policies: {}")
	}
	return root, nil
}

// A decoder has a method for each level of the file.
type decoder struct{ calendars *limit.Calendars }

func (d decoder) file(root *yaml.Node) ([]*limit.Policy, error) {
	if root.Kind != yaml.MappingNode {
		return nil, yamlfile.FaultAt(root.Line, "expected policies:, not %s", yamlfile.Describe(root))
	}
	words, err := yamlfile.EntriesOf(root)
	if err != nil {
		return nil, err
	}
	var policies []*limit.Policy
	for _, word := range words {
		switch {
		case word.Name == "policies":
			policies, err = d.policies(word)
		case !strings.HasPrefix(word.Name, sparePrefix):
			err = yamlfile.FaultAt(word.Line, "unknown word %.64q; the top level takes policies, and names that begin with %s", word.Name, sparePrefix)
		}
		if err != nil {
			return nil, err
		}
	}
	if policies == nil {
		return nil, yamlfile.FaultAt(root.Line, "the word policies is missing")
	}
	return policies, nil
}

func (d decoder) policies(word yamlfile.Entry) ([]*limit.Policy, error) {
	switch {
	case yamlfile.IsNull(word.Value): // as in a file that was cut short
		return nil, yamlfile.FaultAt(word.Line, "nothing is indented under policies; for none, write policies: {}")
	case word.Value.Kind != yaml.MappingNode:
		return nil, yamlfile.FaultAt(word.Value.Line, "expected a policy's name and a colon, not %s", yamlfile.Describe(word.Value))
	}
	entries, err := yamlfile.EntriesOf(word.Value)
	if err != nil {
		return nil, err
	}
	if len(entries) > maxPolicies {
		return nil, yamlfile.FaultAt(entries[maxPolicies].Line, "there are more than %d policies", maxPolicies)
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

func (d decoder) policy(named yamlfile.Entry) (*limit.Policy, error) {
	if err := limit.CheckName(named.Name); err != nil {
		return nil, yamlfile.FaultAt(named.Line, "policy %.64q: %v", named.Name, err)
	}
	if named.Value.Kind != yaml.MappingNode && !yamlfile.IsNull(named.Value) {
		return nil, yamlfile.FaultAt(named.Value.Line, "policy %q: expected rules:, not %s", named.Name, yamlfile.Describe(named.Value))
	}
	words, err := yamlfile.EntriesOf(named.Value)
	if err != nil {
		return nil, err
	}
	policy := &limit.Policy{Name: named.Name}
	for _, word := range words {
		switch word.Name {
		case "rules":
			policy.Rules, err = d.rules(policy.Name, word)
		case "subject":
			policy.SubjectHeader, err = subjectHeader(word.Value.Value) // a mapping or a list has no text
			if err != nil {
				err = yamlfile.FaultAt(word.Line, "policy %q, subject: %v", policy.Name, err)
			}
		default:
			err = yamlfile.FaultAt(word.Line, "policy %q: unknown word %.64q; a policy takes rules and subject", policy.Name, word.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(policy.Rules) == 0 {
		return nil, yamlfile.FaultAt(named.Line, "policy %q has no rules", policy.Name)
	}
	return policy, nil
}

func (d decoder) rules(policy string, word yamlfile.Entry) ([]limit.NamedRule, error) {
	if word.Value.Kind != yaml.MappingNode && !yamlfile.IsNull(word.Value) {
		return nil, yamlfile.FaultAt(word.Value.Line, "policy %q: expected lines such as requests: SLIDING 60 1m, not %s", policy, yamlfile.Describe(word.Value))
	}
	entries, err := yamlfile.EntriesOf(word.Value)
	if err != nil {
		return nil, err
	}
	if len(entries) > limit.MaxPolicyRules {
		return nil, yamlfile.FaultAt(word.Line, "policy %q has more than %d rules", policy, limit.MaxPolicyRules)
	}
	rules := make([]limit.NamedRule, len(entries))
	for i, named := range entries {
		if named.Value.Kind != yaml.ScalarNode || yamlfile.IsNull(named.Value) {
			return nil, yamlfile.FaultAt(named.Line, "policy %q, rule %.64q: expected text such as SLIDING 60 1m, not %s", policy, named.Name, yamlfile.Describe(named.Value))
		}
		rules[i], err = limit.ParseNamedRule(named.Name, named.Value.Value, d.calendars)
		if err != nil {
			return nil, yamlfile.FaultAt(named.Line, "policy %q, rule %.64q: %v", policy, named.Name, err)
		}
	}
	return rules, nil
}
