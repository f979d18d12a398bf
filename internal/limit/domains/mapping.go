package domains

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cellserver/cellserver/internal/limit/yamlfile"
)

// A level is a kind of mapping, with the words that it takes.
type level struct {
	name  string
	words []string
}

var (
	fileLevel       = level{"the top level", []string{"domain", "descriptors"}}
	descriptorLevel = level{"a descriptor", []string{"key", "value", "rate_limit", "descriptors",
		"shadow_mode", "quota_mode", "share_threshold", "detailed_metric", "value_to_metric", "metadata"}}
	limitLevel    = level{"a rate_limit", slices.Concat(originalLimitWords, []string{"policy", "charge_refusals"})}
	replacesLevel = level{"an item of replaces", []string{"name"}}

	originalLimitWords = []string{"unit", "requests_per_unit", "unlimited", "name", "replaces"}
	// originalWords may stand on any level, since the original accepts them there and ignores them.
	originalWords = slices.Concat(fileLevel.words, descriptorLevel.words, originalLimitWords)
)

// A mapping gives each word the value that the original's YAML library does, and keeps its first fault.
// An empty value is as good as none.
type mapping struct {
	assignments []yamlfile.Entry
	line        int
	isUTF8      bool // of its file
	err         error
}

// mappingOf lays each node over those before it.
func (d *decoder) mappingOf(l level, layers ...*yaml.Node) *mapping {
	m := &mapping{line: layers[len(layers)-1].Line, isUTF8: d.isUTF8}
	for _, layer := range layers {
		if layer.Kind != yaml.MappingNode {
			m.fail(yamlfile.FaultAt(layer.Line, "%s needs words such as %s:, not %s", l.name, l.words[0], yamlfile.Describe(layer)))
		}
	}
	m.assignments = m.assignmentsOf(layers...)
	for _, e := range m.assignments {
		switch {
		case slices.Contains(l.words, e.Name):
		case slices.Contains(originalWords, e.Name):
			d.warnAt(e.Line, "%s has no effect here, since %s does not take it", e.Name, l.name)
		default:
			m.fail(yamlfile.FaultAt(e.Line, "unknown word %.64q; %s takes %s", e.Name, l.name, strings.Join(l.words, ", ")))
		}
	}
	return m
}

func (m *mapping) assignmentsOf(layers ...*yaml.Node) (all []yamlfile.Entry) {
	for _, layer := range layers {
		if m.err != nil {
			return nil
		}
		all, m.err = yamlfile.AppendAssignments(all, layer)
	}
	return all
}

func (m *mapping) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func (m *mapping) failAt(word, format string, args ...any) {
	m.fail(yamlfile.FaultAt(m.lineOf(word), format, args...))
}

// last has only the mapping's line if the word is missing.
func (m *mapping) last(word string) yamlfile.Entry {
	for _, e := range slices.Backward(m.assignments) {
		if e.Name == word {
			return e
		}
	}
	return yamlfile.Entry{Line: m.line}
}

func (m *mapping) lineOf(word string) int { return m.last(word).Line }

func (m *mapping) has(word string) bool { return m.value(word) != nil }

// value is nil if there is none.
func (m *mapping) value(word string) *yaml.Node {
	if value := m.last(word).Value; value != nil && !yamlfile.IsNull(value) {
		return value
	}
	return nil
}

// layers are a word's values since its last empty one. The original decodes each mapping into what those before it left.
func (m *mapping) layers(word string) (layers []*yaml.Node) {
	for _, e := range m.assignments {
		switch {
		case e.Name != word:
		case yamlfile.IsNull(e.Value):
			layers = nil
		default:
			layers = append(layers, e.Value)
		}
	}
	return layers
}

// list's items may be aliases.
func (m *mapping) list(word string) []*yaml.Node {
	value := m.value(word)
	if value == nil {
		return nil
	}
	if value.Kind != yaml.SequenceNode {
		m.failAt(word, "%s takes a list, whose items begin with a dash, not %s", word, yamlfile.Describe(value))
		return nil
	}
	return value.Content
}
